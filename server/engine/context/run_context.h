#pragma once

#include "server/contracts/launch.h"
#include "server/engine/context/observer.h"
#include "server/engine/context/reporter.h"

#include <chrono>
#include <functional>

namespace offload {
struct EarlierWriters;
}

namespace offload::engine {

/// When a launch runs in the vector copy of its kernel, if that kernel can have one.
enum class VectorCode : uint8_t { if_worthwhile, always, never };

/// What to look for. The launch's module must have been compiled for the same checks or tracing.
struct Settings {
    Checks checks = Checks::none;
    bool traces = false;
    uint64_t sample_groups = 0; ///< How many work-groups of each launch to analyse; 0 for all.
    uint64_t jobs = 0; ///< How many threads run a checked launch; 0 lets the engine choose.
    /// A wait that has seen nothing change for so much CPU time counts as a deadlock.
    std::chrono::milliseconds deadlock_after{5000};
    VectorCode vector_code = VectorCode::if_worthwhile;

    [[nodiscard]] bool analyses() const { return traces || checks != Checks::none; }
    [[nodiscard]] bool looks_for(FindingKind kind) const {
        // A deadlock cuts a launch short, so even a check of bounds must hear of it.
        return checks == Checks::bounds
                   ? kind == FindingKind::out_of_bounds || kind == FindingKind::null_dereference ||
                         kind == FindingKind::deadlock
                   : includes(checks, about(kind).checks);
    }
};

/// The engine's way to gdb. The plugin reads and writes `state` while the program is stopped.
struct DebuggerLink {
    DebuggerState& state;
    std::function<void(Signal)> signal;
};

/// The registers of the program's frame that made a launch. A work-item's stack unwinds straight
/// to that frame, past the agent and the runtimes. switch.S depends on this layout.
struct HostFrame {
    uint64_t pc = 0; ///< 0 if there is no such frame.
    uint64_t sp = 0;
    std::array<uint64_t, 6> saved{}; ///< rbx, rbp, and r12 to r15.
};

struct Variation;

/// All that a run may use besides the launch and its memory. A test builds one on its stack.
struct RunContext {
    Settings settings;
    Reporter& reporter;
    DebuggerLink* debugger = nullptr;
    /// These watch the launch beside the checks or the tracing, and keep it on one thread.
    std::vector<Observer*> observers;
    HostFrame host;
    bool host_has_moved_on = false; ///< The call has returned, so only `host.pc` is still valid.
    /// All work-groups run in the optimised copy that analyses nothing, which is compiled for that.
    bool in_fast_copy = false;
    bool prints = true;             ///< If not, the kernel's printf writes nothing.
    Variation* variation = nullptr; ///< A varied copy needs this.
    std::string annotation;         ///< The annotated part of the host's code that made the launch.
    /// Gives the whole of the allocation that holds an address, for one that is not among the
    /// launch's blocks.
    std::function<MemoryExtent(uint64_t)> find_allocation = [](uint64_t) { return MemoryExtent{}; };
    /// Says what wrote an address before this launch. It may be empty.
    std::function<void(uint64_t, EarlierWriters&)> find_earlier_writers;
};

} // namespace offload::engine
