#pragma once

#include "gdb-plugin/executor/state/regions.h"

namespace offload::plugin {

/// Whether a frame belongs to us or to a runtime, rather than to the user's kernel or program.
bool is_runtime_frame(const gdb::Frame& frame);
/// Whether a frame is at a line that the user wrote.
bool is_user_frame(const gdb::Frame& frame);

/// Hides our frames and the runtimes' from `bt`, `up` and `down` while a kernel is running.
class Backtrace {
public:
    Backtrace(const Agent& agent, const Regions& regions);
    void update();

private:
    [[nodiscard]] gdb::FrameLook look(const gdb::Frame& frame) const;
    void skip_hidden_frames(bool upwards) const;

    [[nodiscard]] const std::optional<RegionThread>& region() const;
    [[nodiscard]] bool hides(const gdb::Frame& frame) const;

    const Agent& agent_;
    const Regions& regions_;
    mutable std::map<int, std::optional<RegionThread>> region_of_thread_; ///< Cleared at each stop.
    std::function<void(bool)> switch_filter_;
};

} // namespace offload::plugin
