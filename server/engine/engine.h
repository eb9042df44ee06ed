// The engine runs a launch on the host's CPU. It needs no offload API, no gdb and no server, and
// has no process-wide state, so a process can have several.
#pragma once

#include "server/base/shared.h"
#include "server/engine/context/run.h"
#include "server/engine/memory/memory_state.h"

#include <set>

namespace offload::engine {

struct RunOutcome {
    std::set<BufferPointer> reached; ///< The buffers that a checked launch has used.
    bool in_vector_copy = false;
};

/// Any thread may call it. Its launches take turns, so that gdb sees one at a time.
class Engine {
public:
    /// `scratch` is a folder for temporary files.
    explicit Engine(Path scratch);
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    ~Engine();

    /// Loads the kernels for launches whose `program` is `compiled.recipe`. They stay loaded as
    /// long as the engine lasts, so a breakpoint in one never loses its place.
    const Module& load(Compiled compiled);
    /// Throws Error if the launch's kernel is not loaded, or cannot take the launch.
    const LoadedKernel& kernel_of(const Launch& launch);
    /// Has the kernel compiled if need be, and sets aside what the launch needs. Throws Error if it
    /// cannot run, while the caller still has time to leave it to the vendor.
    void prepare(const Launch& launch, bool in_fast_copy = false);
    /// Runs the launch on this thread, with the checks or the tracing that the settings ask for.
    /// Without `tracked`, the checks take all of its blocks for written. Throws as `prepare` does.
    RunOutcome run(const Launch& launch, Contents contents, const RunContext& context,
                   const TrackedLaunch* tracked = nullptr);

    /// Where the ids of the running work-item are kept. The plugin reads them there.
    [[nodiscard]] const WorkItemIds& ids() const;

private:
    struct Parts;

    Path scratch_;
    Mutex turn_; ///< It is held for a whole launch, and protects the parts.
    std::unique_ptr<Parts> parts_;
    Shared<std::map<const Recipe*, std::unique_ptr<Module>>> modules_;
};

} // namespace offload::engine
