#include "server/agent/opencl/takeover.h"

#include "server/agent/host_model/runtime_allocations.h"
#include "server/agent/opencl/events.h"
#include "server/agent/session/worker.h"

namespace offload::agent::opencl {

namespace {

Event user_event(cl_context context) {
    cl_int status = CL_SUCCESS;
    Event event(next.clCreateUserEvent(context, &status));
    check(status, "clCreateUserEvent");
    return event;
}

/// PoCL's single-threaded device deadlocks when a user event that a command waits for is set.
bool hangs_on_user_events(cl_device_id device) {
    const std::string name = info_text(next.clGetDeviceInfo, device, CL_DEVICE_NAME);
    return name.starts_with("basic-") || name.starts_with("cpu-minimal-");
}

} // namespace

Takeover::Takeover(const LaunchRequest& request, const Kernel& kernel, KernelSettings settings)
    : memory_(request, kernel, std::move(settings)), queue_(request.queue),
      context_(request.context()), can_block_(may_block()) {
    if (info<cl_context>(next.clGetKernelInfo, request.kernel, CL_KERNEL_CONTEXT) !=
        request.context()) {
        throw Error("it belongs to another context than the queue");
    }
    if (memory_.reaches_device_usm() && !can_block_) {
        throw Error("it can reach device USM, which cannot be moved to the host safely from a "
                    "callback or while a user event is unset");
    }
}

void Takeover::await_device(const LaunchRequest& request) {
    if (can_block_ && (has_migrating_memory(context_) || hangs_on_user_events(request.device()))) {
        sole_turn_ = take_sole_turn(context_);
    }
}

/// Enqueues a command that does nothing but wait. A real marker will not do: PoCL's markers wait
/// for all of an out-of-order queue whatever their list says, and Intel's have no profiling times
/// of their own.
Event Takeover::marker(cl_uint count, const cl_event* wait_list) {
    const cl_uint zero = 0;
    Event event;
    check(next.clEnqueueFillBuffer(queue_, scratch_.get(), &zero, sizeof zero, 0, sizeof zero,
                                   count, wait_list, event.address()),
          "waiting for its events");
    return event;
}

Event Takeover::marker(cl_event first, const std::vector<Event>& rest) {
    std::vector<cl_event> wait_list{first};
    for (const Event& event : rest) {
        wait_list.push_back(event.get());
    }
    return marker(static_cast<cl_uint>(wait_list.size()), wait_list.data());
}

void Takeover::enqueue_unmaps() {
    std::vector<Event> unmaps;
    memory_.release(ran_.get(), unmaps);
    done_ = marker(ran_.get(), unmaps);
}

void Takeover::enqueue(const LaunchRequest& request) {
    scratch_ =
        Memory(next.clCreateBuffer(context_, CL_MEM_READ_WRITE, sizeof(cl_uint), nullptr, nullptr));
    const Event start = marker(request.wait_count, request.wait_list);
    ran_ = user_event(context_);
    std::vector<Event> maps;
    try {
        memory_.acquire(start.get(), maps);
        ready_ = marker(start.get(), maps);
        // A device that hangs on user events runs each command as it is enqueued, so its unmaps can
        // be enqueued after the kernel has run.
        if (!hangs_on_user_events(request.device()) || !(can_block_ || has_ended(ready_.get()))) {
            enqueue_unmaps();
        }
    } catch (const std::exception&) {
        next.clSetUserEventStatus(ran_.get(), CL_COMPLETE);
        std::vector<Event> unmaps;
        memory_.release(marker(start.get(), maps).get(), unmaps);
        throw;
    }
}

void Takeover::give_event(const LaunchRequest& request) {
    if (request.is_inner_step) {
        *request.event = done_.release();
    } else if (request.event != nullptr) {
        next.clRetainEvent(ready_.get());
        disguise(done_.get(), Event(ready_.get()), request.type);
        *request.event = done_.release();
    }
}

void Takeover::complete(std::unique_ptr<Takeover> takeover, const LaunchRequest& request,
                        PendingLaunch::Work work) {
    takeover->work_ = std::move(work);
    const bool holds_queue = takeover->holds_queue();
    if (holds_queue) {
        takeover->give_event(request);
    }
    next.clFlush(request.queue);
    if (holds_queue && !takeover->sole_turn_ && !may_block()) {
        return defer(std::move(takeover));
    }
    takeover->run(next.clWaitForEvents(1, takeover->ready_.address()), false);
    if (!holds_queue) {
        takeover->enqueue_unmaps();
        takeover->give_event(request);
    }
}

void Takeover::defer(std::unique_ptr<Takeover> takeover) {
    const auto when_ready = [](cl_event, cl_int status, void* data) {
        run_on_worker(
            [=] { std::unique_ptr<Takeover>(static_cast<Takeover*>(data))->run(status, true); });
    };
    Takeover* waiting = takeover.release();
    const cl_int status =
        next.clSetEventCallback(waiting->ready_.get(), CL_COMPLETE, when_ready, waiting);
    if (status != CL_SUCCESS) {
        when_ready(nullptr, status, waiting);
    }
}

void Takeover::run(cl_int ready_status, bool is_late) noexcept {
    // When a command that the launch waits for has failed, so does the launch.
    if (ready_status < 0) {
        work_(std::nullopt, is_late);
        next.clSetUserEventStatus(ran_.get(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        return;
    }
    if (sole_turn_) {
        migrate_to_host(context_);
    }
    next.clSetUserEventStatus(
        ran_.get(), work_(memory_.contents(), is_late) ? CL_COMPLETE : CL_OUT_OF_HOST_MEMORY);
}

} // namespace offload::agent::opencl
