#pragma once

#include "gdb-plugin/executor/state/regions.h"

namespace offload::plugin {

/// Whether a frame belongs to us or to a runtime, rather than to the user's kernel or program.
bool is_plumbing(const gdb::Frame& frame);
/// Whether a frame is at a line that the user wrote.
bool is_users(const gdb::Frame& frame);

/// Keeps plumbing out of `bt`, `up` and `down` while a kernel is running.
class Backtrace {
public:
    Backtrace(const Agent& agent, const Regions& regions);
    void update();

private:
    [[nodiscard]] gdb::FrameLook look(const gdb::Frame& frame) const;
    void skip_plumbing(bool upwards) const;

    [[nodiscard]] const std::optional<RegionThread>& region() const;
    [[nodiscard]] bool hides(const gdb::Frame& frame) const;

    const Agent& agent_;
    const Regions& regions_;
    mutable std::map<int, std::optional<RegionThread>> region_of_thread_; ///< At this stop.
    std::function<void(bool)> switch_filter_;
};

} // namespace offload::plugin
