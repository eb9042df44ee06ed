#pragma once

#include "gdb-plugin/executor/state/regions.h"

namespace offload::plugin {

/// Whether a frame belongs to us or to a runtime, rather than to the user's kernel or program.
bool is_runtime_frame(const gdb::Frame& frame);
/// Whether a frame is at a line that the user wrote.
bool is_user_frame(const gdb::Frame& frame);
/// Whether the agent has stopped the program in this frame, for a catchpoint or a finding.
bool is_agents_stop(const gdb::Frame& frame);

/// Takes our frames and the runtimes' out of the stack at a stop in a kernel, in a target region or
/// at a catchpoint.
class Backtrace {
public:
    Backtrace(const Agent& agent, const Regions& regions);
    /// Applies to the selected thread's stack as it is now. This changes the frames' levels.
    void update();
    /// Like `update`, but leaves the work to a later `bt` if the user is not shown the stop.
    void on_stop(const gdb::Stop& stop);

private:
    [[nodiscard]] gdb::FrameLook look(const gdb::Frame& frame) const;
    [[nodiscard]] bool hides(const gdb::Frame& frame) const;
    [[nodiscard]] bool stands_for_launch(const gdb::Frame& frame) const;

    /// What `update` has found out about a thread.
    struct Thread {
        std::optional<RegionThread> region;
        std::optional<gdb::Frame> fast_copy;
    };
    [[nodiscard]] const Thread& thread() const { return threads_[gdb::thread_id()]; }

    const Agent& agent_;
    const Regions& regions_;
    mutable std::map<int, Thread> threads_;
    std::optional<gdb::Place> loop_; ///< Where the thread that runs a fast copy is.
    std::function<void(bool)> switch_filter_;
};

} // namespace offload::plugin
