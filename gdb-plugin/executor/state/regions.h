#pragma once

#include "gdb-plugin/executor/state/agent.h"
#include "gdb-plugin/gdb/expressions.h"
#include "server/contracts/openmp_interface.h"

namespace offload::plugin {

struct RegionThread {
    RegionLaunchRecord launch;
    ThreadPosition position;

    /// Its global id is its thread's number and its team's.
    [[nodiscard]] WorkItem as_work_item() const;
    /// The line that a stop prints.
    [[nodiscard]] std::string describe() const;
    /// Whether the frame is the compiler's or the runtime's.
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
    /// The selected thread's, as the runtime numbers it.
    [[nodiscard]] ThreadPosition position() const;
    /// The selected thread, if it is in a region.
    [[nodiscard]] std::optional<RegionThread> current() const;
    /// Takes the checker's traps out of the code, where they would upset stepping.
    void remove_probes() const;

private:
    template <typename Value> [[nodiscard]] Value field(size_t offset) const;

    const Agent& agent_;
};

/// Whether clang or GCC has outlined the function from a directive.
bool is_outlined(const std::string& function);
bool is_outlined_by_gcc(const std::string& function);
/// Whether it is the directive's line, in the function by which LLVM's runtime enters the region.
bool is_entry(const gdb::Place& place);
/// The number that a mapped variable is made of, if the selected frame knows it.
std::optional<gdb::Type> element_of(const std::string& mapped_name);

} // namespace offload::plugin
