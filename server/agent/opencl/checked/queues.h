#pragma once

#include "server/agent/host_model/queues.h"
#include "server/agent/opencl/runtime.h"

namespace offload::agent::opencl::checked {

/// The queue of a clEnqueue function, and its last three parameters.
struct Waiting {
    cl_command_queue queue = nullptr;
    cl_uint count = 0;
    const cl_event* list = nullptr;
    cl_event* event = nullptr;
};

/// Submits one clEnqueue call. The real call must not block, and must make `event()`.
///
/// We wait for the command afterwards whenever that is safe, so that the device is idle between
/// calls. In the model, it stays in flight until the program itself waits.
class Enqueue : public Submission {
public:
    explicit Enqueue(const Waiting& waiting, Role role = Role::work);

    cl_event* event() { return event_.address(); }
    /// Takes the real call's status, and returns the one for the program.
    cl_int finish(cl_int status, bool blocking = false);
    /// Whether the runtime has done the command, once `finish` has returned.
    [[nodiscard]] bool is_done() const { return done_; }

private:
    Waiting waiting_;
    Event event_;
    bool done_ = false;
};

/// Waits, if it may, for the commands that could not be waited for before. Returns whether the
/// runtime has nothing left that it can do.
bool settle();

/// Makes the real call, and applies its effect, which is told whether the call succeeded.
template <typename Real, typename Effect>
cl_int submit(const Waiting& waiting, bool blocking, Real real, const Effect& effect) {
    Enqueue enqueue(waiting);
    const cl_int status = real(enqueue.event());
    enqueue.apply([=, command = enqueue.command()](HostModel& model) {
        effect(model, command, status == CL_SUCCESS);
    });
    return enqueue.finish(status, blocking);
}

} // namespace offload::agent::opencl::checked
