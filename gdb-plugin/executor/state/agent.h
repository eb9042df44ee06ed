#pragma once

#include "gdb-plugin/core/device.h"
#include "server/contracts/debugger_interface.h"
#include "server/contracts/messages.h"

#include <map>
#include <set>

namespace offload::plugin {

/// One kernel of one program, with what has become of its launches.
struct KernelRecord {
    const ProgramBuilt* program = nullptr;
    const Kernel* kernel = nullptr;
    uint64_t state_address = 0;
    Interest interest;
    bool launched = false;
    bool taken_over = false;
    std::string declined; ///< Why a launch was last left to the vendor.
};

/// The plugin's view of the agent in the program. What it knows of the kernels is kept after the
/// process ends, to explain why breakpoints did not stop.
class Agent {
public:
    /// Answers the agent's `ready` signal. A forked child that gdb follows sends that signal too.
    void attach(uint64_t state_address, uint64_t ids_address);
    void detach() { pid_ = 0; }
    void forget();
    [[nodiscard]] bool was_loaded() const { return state_address_ != 0; }
    [[nodiscard]] bool is_attached() const { return pid_ != 0; }
    /// Whether the agent is attached and is in the selected inferior, so that we can read its
    /// memory.
    [[nodiscard]] bool is_live() const { return pid_ != 0 && pid_ == gdb::process_id(); }

    void add(ProgramBuilt program);
    void add(const RegionLaunched& region) { regions_[region.name] = region.place; }
    const KernelRecord& record(const KernelLaunched& launch);

    [[nodiscard]] const std::map<uint32_t, ProgramBuilt>& programs() const { return programs_; }
    [[nodiscard]] std::vector<const KernelRecord*> kernels() const;
    /// The target regions that have been launched.
    [[nodiscard]] const std::map<std::string, Place>& regions() const { return regions_; }
    [[nodiscard]] bool is_kernel_code(uint64_t address) const;
    [[nodiscard]] std::vector<const KernelRecord*> kernels_reaching(uint64_t address) const;
    [[nodiscard]] const KernelRecord& kernel(uint32_t program, uint32_t index) const {
        return kernels_.at({program, index});
    }
    [[nodiscard]] uint64_t function_start(uint64_t address) const;
    /// A breakpoint's address. If only one work-item can stop there, the pair has its id too.
    using StopPoint = std::pair<uint64_t, std::optional<Size3>>;
    /// Tells the agent to take over exactly the kernels that reach one of `stops`, or every kernel
    /// if `all` is true.
    void choose_kernels(const std::vector<StopPoint>& stops, bool all);
    /// Tells the agent to take over this kernel too, until the next call of `choose_kernels`.
    void take_over(const KernelRecord& kernel);

    [[nodiscard]] DebuggerState state() const;
    [[nodiscard]] uint64_t ids_address() const { return ids_address_; }
    /// The work-item that the selected thread is running, if any.
    [[nodiscard]] std::optional<WorkItem> work_item() const;
    [[nodiscard]] WorkItemIds ids() const;
    /// Makes `ids` and `work_item` describe the group's work-item at `index` instead of the running
    /// one. An empty index ends that.
    void view(std::optional<uint64_t> index) { viewed_ = index; }
    void set_focus(uint64_t item) const { write_state(&DebuggerState::focus, item); }
    /// Writes one field of the agent's state. Does nothing unless the agent is live.
    template <typename Field>
    void write_state(Field DebuggerState::* field, const std::type_identity_t<Field>& value) const {
        static const DebuggerState layout;
        if (is_live()) {
            gdb::write(state_address_ + (reinterpret_cast<uintptr_t>(&(layout.*field)) -
                                         reinterpret_cast<uintptr_t>(&layout)),
                       value);
        }
    }
    /// Records that gdb has moved from a launcher to its child.
    void note_hand_over() { handed_over_ = true; }
    [[nodiscard]] bool was_handed_over() const { return handed_over_; }

private:
    [[nodiscard]] const ProgramBuilt* program_at(uint64_t address) const;
    static void set_interest(KernelRecord& kernel, const Interest& interest);

    int pid_ = 0;
    bool handed_over_ = false;
    std::optional<uint64_t> viewed_;
    uint64_t state_address_ = 0;
    uint64_t ids_address_ = 0;
    std::map<uint32_t, ProgramBuilt> programs_;
    std::map<std::string, Place> regions_;
    std::map<std::pair<uint32_t, uint32_t>, KernelRecord> kernels_;
};

} // namespace offload::plugin
