#pragma once

#include "server/agent/host_model/queues.h"
#include "server/agent/opencl/checked/direct_copies.h"

namespace offload::agent::opencl::checked {

/// Submits one clEnqueue call. The real call must not block, and must make `event()`.
///
/// We wait for the command afterwards whenever that is safe, so that the device is idle between
/// calls. In the model, it stays in flight until the program itself waits.
class Enqueue : public Submission {
public:
    explicit Enqueue(const Waiting& waiting, Role role = Role::work);
    /// For a command that may be direct. Call `use_runtime` before anything is enqueued for it.
    struct MayBeDirect {};
    Enqueue(const Waiting& waiting, MayBeDirect tag);

    /// Returns null if the command cannot be direct.
    std::unique_ptr<DirectCommand> begin_direct(std::span<const Piece> pieces);
    /// Returns false if the copy is left to the runtime.
    bool run_direct(const DirectCopy& copy);
    void use_runtime();
    cl_event* event() { return event_.address(); }
    /// Takes the real call's status, and returns the one for the program.
    cl_int finish(cl_int status, bool blocking = false);
    /// Whether the runtime has done the command, once `finish` has returned.
    [[nodiscard]] bool is_done() const { return done_; }

private:
    Waiting waiting_;
    std::shared_ptr<RuntimeWork> work_; ///< Null for a direct command.
    Event event_;
    bool done_ = false;
};

/// Waits, if it may, for the commands that could not be waited for before. Returns whether the
/// runtime has nothing left that it can do.
bool settle();

/// Makes the real call, and applies its effect, which is told whether the call succeeded.
/// `copy` does the same as the call, if that can be direct.
template <typename Real, typename Effect>
cl_int submit(const Waiting& waiting, bool blocking, Real real, const Effect& effect,
              const std::optional<DirectCopy>& copy = std::nullopt) {
    Enqueue enqueue(waiting, Enqueue::MayBeDirect{});
    cl_int status = CL_SUCCESS;
    if (!copy || !enqueue.run_direct(*copy)) {
        enqueue.use_runtime();
        status = real(enqueue.event());
    }
    enqueue.apply([=, command = enqueue.command()](HostModel& model) {
        effect(model, command, status == CL_SUCCESS);
    });
    return enqueue.finish(status, blocking);
}

} // namespace offload::agent::opencl::checked
