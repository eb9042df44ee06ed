#pragma once

#include "gdb-plugin/device.h"
#include "server/common/debugger_interface.h"
#include "server/common/messages.h"

#include <map>
#include <set>

namespace offload::plugin {

/// One kernel of one program, with what has become of its launches.
struct KernelRecord {
    const ProgramBuilt* program = nullptr;
    const Kernel* kernel = nullptr;
    uint64_t state_address = 0;
    bool wanted = false;
    bool launched = false;
    bool taken_over = false;
    std::string declined; ///< The latest reason.
};

/// The plugin's view of the agent in the program. What it has learnt outlasts the process.
class Agent {
public:
    /// Answers the agent's greeting, which also comes from a forked child that gdb follows.
    void attach(uint64_t state_address, uint64_t ids_address);
    void detach() { pid_ = 0; }
    void forget();
    [[nodiscard]] bool was_loaded() const { return state_address_ != 0; }
    [[nodiscard]] bool is_live() const { return pid_ != 0 && pid_ == gdb::process_id(); }

    void add(ProgramBuilt program);
    const KernelRecord& record(const KernelLaunched& launch);

    [[nodiscard]] const std::map<uint32_t, ProgramBuilt>& programs() const { return programs_; }
    [[nodiscard]] std::vector<const KernelRecord*> kernels() const;
    [[nodiscard]] bool is_kernel_code(uint64_t address) const;
    [[nodiscard]] std::vector<const KernelRecord*> kernels_reaching(uint64_t address) const;
    /// Has the agent take over the kernels that reach these addresses, or else `all`.
    void want(const std::set<uint64_t>& addresses, bool all);

    [[nodiscard]] DebuggerState state() const;
    [[nodiscard]] uint64_t ids_address() const { return ids_address_; }
    /// The selected thread's, if it is running a kernel.
    [[nodiscard]] std::optional<WorkItem> work_item() const;
    [[nodiscard]] WorkItemIds ids() const { return gdb::read<WorkItemIds>(ids_address_); }
    void set_focus(uint64_t item) const;

private:
    [[nodiscard]] const ProgramBuilt* program_at(uint64_t address) const;

    int pid_ = 0;
    uint64_t state_address_ = 0;
    uint64_t ids_address_ = 0;
    std::map<uint32_t, ProgramBuilt> programs_;
    std::map<std::pair<uint32_t, uint32_t>, KernelRecord> kernels_;
};

} // namespace offload::plugin
