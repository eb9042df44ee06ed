#pragma once

#include "gdb-plugin/executor/state/agent.h"
#include "gdb-plugin/gdb/expressions.h"
#include "server/contracts/openmp_interface.h"

namespace offload::plugin {

/// A thread that is running a target region.
struct RegionThread {
    RegionLaunchRecord launch;
    ThreadPosition position;

    /// The work-item's global id is the thread's number, followed by the team's number.
    [[nodiscard]] WorkItem as_work_item() const;
    /// The line that a stop prints.
    [[nodiscard]] std::string describe() const;
    /// Whether `bt` should hide the frame, because it belongs to the compiler or the runtime.
    [[nodiscard]] bool hides(const gdb::Frame& frame) const;
};

/// The plugin's view of OpenMP's target regions.
class Regions {
public:
    explicit Regions(const Agent& agent) : agent_(agent) {}

    [[nodiscard]] bool are_used() const { return agent_.state().openmp != 0; }
    [[nodiscard]] uint64_t launch_count() const;
    [[nodiscard]] RegionLaunchRecord launch(uint64_t number) const;
    [[nodiscard]] std::vector<ThreadRecord> threads() const;
    [[nodiscard]] std::vector<MappingRecord> mappings() const;
    /// The selected thread's number and team, as the OpenMP runtime counts them.
    [[nodiscard]] ThreadPosition position() const;
    /// The selected thread, if it is in a region.
    [[nodiscard]] std::optional<RegionThread> current() const;
    /// Takes the checker's traps out of the code, where they would upset stepping.
    void remove_checker_traps() const;

private:
    template <typename Value> [[nodiscard]] Value field(size_t offset) const;

    const Agent& agent_;
};

/// Whether clang or GCC has outlined the function from a directive.
bool is_outlined(const std::string& function);
bool is_outlined_by_gcc(const std::string& function);
/// Whether the place is the directive's own line, in the function through which LLVM's runtime
/// enters the region.
bool is_entry(const gdb::Place& place);
/// Returns the type of a mapped variable, or of its first element, if the selected frame knows the
/// variable and it is made of numbers.
std::optional<gdb::Type> element_of(const MappingRecord& mapping);

} // namespace offload::plugin
