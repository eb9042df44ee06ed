#pragma once

#include "server/agent/opencl/runtime.h"
#include "server/engine/memory/order.h"

#include <mutex>

namespace offload::agent::opencl::checked {

/// The last three parameters of most clEnqueue functions, and the queue.
struct Waiting {
    cl_command_queue queue = nullptr;
    cl_uint count = 0;
    const cl_event* list = nullptr;
    cl_event* event = nullptr;
};

/// One command on its way into a queue. Other threads' commands wait meanwhile, so that the checker
/// and the runtime see one order.
///
/// The real call must not block. The command is waited for afterwards whenever that is safe, so
/// that the device is idle between calls; it stays in flight until the program itself waits.
class Submission {
public:
    enum class Role : uint8_t { work, marker, barrier };

    explicit Submission(const Waiting& waiting, Role role = Role::work);

    [[nodiscard]] const checks::CommandPointer& command() const { return command_; }
    /// For the real call.
    cl_event* event() { return event_.address(); }
    /// Has the checker apply the command when its turn comes.
    void apply(std::function<void()> effect);
    void let_others_in() { turn_.unlock(); }
    /// Takes the real call's status, and returns the one for the program.
    cl_int finish(cl_int status, bool blocking = false);
    /// Whether the runtime has done the command, once `finish` has returned.
    [[nodiscard]] bool is_done() const { return done_; }

private:
    Waiting waiting_;
    std::unique_lock<std::recursive_mutex> turn_;
    checks::CommandPointer command_ = std::make_shared<checks::Command>();
    Event event_;
    bool done_ = false;
};

/// Waits, if it may, for the commands that could not be waited for before. Returns whether the
/// runtime has nothing left that it can do.
bool settle();

/// Takes all commands so far for complete, so that no later one is said to race with them.
void forget_order();

/// The common case: makes the call, and applies its effect if it succeeds.
template <typename Real, typename Effect>
cl_int submit(const Waiting& waiting, bool blocking, Real real, const Effect& effect) {
    Submission submission(waiting);
    const cl_int status = real(submission.event());
    submission.apply(
        [=, command = submission.command()] { effect(command, status == CL_SUCCESS); });
    return submission.finish(status, blocking);
}

} // namespace offload::agent::opencl::checked
