// Finds the races of directives with `nowait`, against each other and against the host.
//
// Such a directive is carried out at once, on the thread that meets it, but it counts as in flight
// until the program waits for it. So a missing wait is found in every run. Each thread follows only
// its own directives, because threads can order their work in ways that we do not see.
#pragma once

#include "server/agent/openmp/races/task.h"

namespace offload::agent::openmp::races::in_flight {

/// While this lives, the thread's directives belong to a task that the program has deferred.
class Deferred {
public:
    /// `creator` identifies the task that has met the directive.
    Deferred(std::vector<Dependence> dependences, const void* creator);
    Deferred(const Deferred&) = delete;
    Deferred& operator=(const Deferred&) = delete;
    ~Deferred();
};

/// Collects what a directive does while this lives, and then checks that against those in flight.
class Recording {
public:
    explicit Recording(const Directive& directive);
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;
    ~Recording();

    /// Returns null unless the footprint of this thread's directive is needed.
    static Footprint* footprint();

private:
    const Directive& directive_;
    std::optional<Footprint> footprint_;
    Recording* outer_;
};

/// Records a copy between `host` and the device, if it is part of a mapping.
void note_copy(uintptr_t host, Span on_device, bool to_device);
void check_host_access(const Access& access);

/// The thread has waited for the directives that these dependences must follow.
void note_wait(const std::vector<Dependence>& dependences);
/// The thread has waited for all directives of its innermost parallel region.
void note_full_wait();
void note_parallel_begin();
void note_parallel_end();
/// Others can wait for a finished task's directives, and we would not see that.
void note_task_end(const void* task);

} // namespace offload::agent::openmp::races::in_flight
