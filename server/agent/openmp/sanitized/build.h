// Finds races in a program that was built with -fsanitize=thread. The compiler makes such code
// announce each access, and we take those calls over from ThreadSanitizer.
#pragma once

#include "server/agent/openmp/races/task.h"

#include <link.h>

namespace offload::agent::openmp::sanitized {

bool is_sanitized();
/// Lets libomptarget report its mappings. Call this before the runtime starts.
void help_runtime_find_tools();

/// Follows the host's accesses and tasks, in all the code that is loaded now.
void follow_host();
/// Follows the accesses of one loaded copy of a device's image.
void follow_image(const link_map& image);
/// Whether anything is being followed.
bool follows_races();

/// Looks for races in the region that this thread runs while this lives.
class CheckedRegion {
public:
    /// `region` must be on this thread's stack. Nothing is checked unless its image is followed.
    explicit CheckedRegion(const Directive& region);
    CheckedRegion(const CheckedRegion&) = delete;
    CheckedRegion& operator=(const CheckedRegion&) = delete;
    ~CheckedRegion();

private:
    std::shared_ptr<races::Launch> launch_;
    std::optional<races::Task> task_;
};

/// Identifies the task that the host is running on this thread. Returns null if that may move to
/// another thread, or if the runtime will not tell us when it waits.
const void* tied_host_task();
/// The OMPT tool provides the answer to `tied_host_task`.
void find_host_tasks_with(const void* (*find)());

} // namespace offload::agent::openmp::sanitized
