#include "server/agent/opencl/checked/queues.h"

#include "server/agent/opencl/checked/calls.h"
#include "server/agent/opencl/checked/objects.h"
#include "server/agent/opencl/events.h"
#include "server/agent/session/host_lines.h"
#include "server/base/shared.h"

namespace offload::agent::opencl::checked {

namespace {

struct Unsettled {
    CommandPointer command;
    Event event;
    std::shared_ptr<RuntimeWork> work;
};

struct QueueCallState {
    std::set<Handle> forced; ///< The user events that we have set, to end a deadlock.
    /// The commands that we could not wait for when they were enqueued.
    std::vector<Unsettled> unsettled;
};

auto state() {
    static auto& instance = lasting<Shared<QueueCallState>>();
    return instance.lock();
}

std::vector<Handle> handles_in(cl_uint count, const cl_event* list) {
    const std::span events(list, list != nullptr ? count : 0);
    return {events.begin(), events.end()};
}

cl_int set_user_event(cl_event event, cl_int status) {
    if (state()->forced.erase(event) != 0) {
        return CL_SUCCESS;
    }
    if (status <= CL_COMPLETE) {
        set_host_event(event);
    }
    return inner.clSetUserEventStatus(event, status);
}

/// Reports the wait, and sets the user events that hold it up, so that the program goes on.
void break_deadlock(const std::vector<HostEvent>& culprits) {
    Finding finding{
        .kind = FindingKind::deadlock,
        .message = Call::current().name() +
                   std::string(
                       " waits for a user event that no thread is left to set; gdb-offload set it"),
        .advice = "Call clSetUserEventStatus before waiting, or from another thread."};
    for (const HostEvent& event : culprits) {
        finding.locations.push_back(host_location(event.created, "the event created"));
    }
    Call::current().blame(std::move(finding));
    for (const HostEvent& event : culprits) {
        set_user_event(static_cast<cl_event>(const_cast<void*>(event.handle)), CL_COMPLETE);
        state()->forced.insert(event.handle);
    }
}

/// The program is about to learn that these commands have ended.
void reveal_end(const Commands& commands) {
    give_host_pointers_back();
    mark_complete(commands);
}

cl_int wait_for(const Commands& commands, const std::function<cl_int()>& real) {
    for (std::vector<HostEvent> stuck; !(stuck = await_host_events(commands, settle)).empty();) {
        break_deadlock(stuck);
    }
    const cl_int status = real();
    if (status == CL_SUCCESS || status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
        reveal_end(commands);
    }
    return status;
}

cl_int finish_queue(cl_command_queue queue) {
    return wait_for(last_commands_of(queue), [&] { return inner.clFinish(queue); });
}

cl_event create_user_event(cl_context context, cl_int* status) {
    cl_event event = inner.clCreateUserEvent(context, status);
    if (event != nullptr) {
        add_host_event(event);
        count_event(event, HostStack::capture());
        state()->forced.erase(event);
    }
    return event;
}

cl_int release_event(cl_event event) {
    // An unset user event stays alive, in case it has to be set to end a deadlock.
    if (is_unset_host_event(event) && is_last_reference_to_unset(event)) {
        next.clRetainEvent(event);
    }
    return inner.clReleaseEvent(event);
}

cl_int get_event_info(cl_event event, cl_event_info name, size_t size, void* value,
                      size_t* size_out) {
    const cl_int status = inner.clGetEventInfo(event, name, size, value, size_out);
    if (status == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS && value != nullptr &&
        *static_cast<cl_int*>(value) == CL_COMPLETE) {
        reveal_end(commands_of({event}));
    }
    return status;
}

cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t size, void* value,
                          size_t* size_out) {
    const cl_int status = inner.clGetEventProfilingInfo(event, name, size, value, size_out);
    if (status == CL_SUCCESS) {
        reveal_end(commands_of({event}));
    }
    return status;
}

struct Callback {
    void (*function)(cl_event, cl_int, void*);
    void* data;
    Commands completed;
    /// The callback may make commands on a thread that cannot wait for unmaps.
    RuntimeWork work;

    static void call(cl_event event, cl_int status, void* self) {
        const WatchPause scope(settle);
        const std::unique_ptr<Callback> callback(static_cast<Callback*>(self));
        mark_complete(callback->completed);
        callback->function(event, status, callback->data);
    }
};

cl_int set_event_callback(cl_event event, cl_int when, decltype(Callback::function) function,
                          void* data) {
    auto* callback = new Callback{
        function, data, when == CL_COMPLETE ? commands_of({event}) : Commands(), RuntimeWork()};
    const cl_int status = inner.clSetEventCallback(
        event, when, function != nullptr ? Callback::call : nullptr, callback);
    if (status != CL_SUCCESS) {
        delete callback;
    }
    return status;
}

template <Submission::Role Role, auto Real>
cl_int enqueue_order(cl_command_queue queue, cl_uint count, const cl_event* list, cl_event* event) {
    Enqueue enqueue({queue, count, list, event}, Role);
    const cl_int status = (inner.*Real)(queue, count, list, enqueue.event());
    enqueue.apply([](HostModel&) {});
    return enqueue.finish(status);
}

} // namespace

Enqueue::Enqueue(const Waiting& waiting, Role role)
    : Submission(waiting.queue, is_in_order(waiting.queue), handles_in(waiting.count, waiting.list),
                 role),
      waiting_(waiting) {
    use_runtime();
}

Enqueue::Enqueue(const Waiting& waiting, MayBeDirect /*tag*/)
    : Submission(waiting.queue, is_in_order(waiting.queue), handles_in(waiting.count, waiting.list),
                 Role::work),
      waiting_(waiting) {}

std::unique_ptr<DirectCommand> Enqueue::begin_direct(std::span<const Piece> pieces) {
    Waiting own = waiting_;
    own.event = own.event != nullptr ? event() : nullptr;
    return DirectCommand::begin(own, pieces);
}

bool Enqueue::run_direct(const DirectCopy& copy) {
    std::unique_ptr<DirectCommand> direct;
    try {
        direct = begin_direct(copy.pieces);
    } catch (const Error&) {
        return false;
    }
    if (direct) {
        direct->run(copy.type, std::cref(copy));
    }
    return direct != nullptr;
}

void Enqueue::use_runtime() {
    if (!work_) {
        work_ =
            std::make_shared<RuntimeWork>(is_in_order(waiting_.queue) ? waiting_.queue : nullptr);
    }
}

cl_int Enqueue::finish(cl_int status, bool blocking) {
    let_others_in();
    if (status != CL_SUCCESS) {
        // No command follows the unmaps, so nothing else would wait for them.
        give_memory_back();
    } else if (blocking && !work_) {
        reveal_end({command()});
    }
    if (status != CL_SUCCESS || event_.get() == nullptr) {
        return status;
    }
    if (blocking && work_) {
        next.clFlush(waiting_.queue);
        status = wait_for({command()}, [&] { return next.clWaitForEvents(1, event_.address()); });
    } else if (work_) {
        may_block() ? next.clWaitForEvents(1, event_.address()) : next.clFlush(waiting_.queue);
    }
    done_ = !work_ || has_ended(event_.get());
    if (!done_) {
        next.clRetainEvent(event_.get());
        state()->unsettled.push_back({command(), Event(event_.get()), work_});
    }
    if (waiting_.event != nullptr) {
        name_event(event_.get());
        count_event(event_.get(), command()->stack);
        *waiting_.event = event_.release();
    } else {
        inner.clReleaseEvent(event_.release());
    }
    return status;
}

bool settle() {
    auto pending = std::exchange(state()->unsettled, {});
    std::erase_if(pending, [](auto& entry) {
        return (may_block() && next.clWaitForEvents(1, entry.event.address()) == CL_SUCCESS) ||
               has_ended(entry.event.get());
    });
    const auto all = state();
    std::ranges::move(pending, std::back_inserter(all->unsettled));
    return std::ranges::none_of(all->unsettled,
                                [](const auto& entry) { return can_run(*entry.command); });
}

void check_queues(cl_icd_dispatch& table) {
    using Role = Submission::Role;
    constexpr auto marker =
        enqueue_order<Role::marker, &cl_icd_dispatch::clEnqueueMarkerWithWaitList>;
    constexpr auto barrier =
        enqueue_order<Role::barrier, &cl_icd_dispatch::clEnqueueBarrierWithWaitList>;
    table.clEnqueueMarkerWithWaitList = marker;
    table.clEnqueueBarrierWithWaitList = barrier;
    table.clEnqueueMarker = [](cl_command_queue queue, cl_event* event) {
        return marker(queue, 0, nullptr, event);
    };
    table.clEnqueueBarrier = [](cl_command_queue queue) {
        return barrier(queue, 0, nullptr, nullptr);
    };
    table.clEnqueueWaitForEvents = [](cl_command_queue queue, cl_uint count, const cl_event* list) {
        return barrier(queue, count, list, nullptr);
    };
    table.clFinish = finish_queue;
    table.clRetainCommandQueue = [](cl_command_queue queue) {
        change_queue_references(queue, 1);
        return inner.clRetainCommandQueue(queue);
    };
    table.clReleaseCommandQueue = [](cl_command_queue queue) {
        change_queue_references(queue, -1);
        return inner.clReleaseCommandQueue(queue);
    };
    table.clReleaseEvent = release_event;
    table.clWaitForEvents = [](cl_uint count, const cl_event* list) {
        return wait_for(commands_of(handles_in(count, list)),
                        [&] { return inner.clWaitForEvents(count, list); });
    };
    table.clCreateUserEvent = create_user_event;
    table.clSetUserEventStatus = set_user_event;
    table.clGetEventInfo = get_event_info;
    table.clGetEventProfilingInfo = get_profiling_info;
    table.clSetEventCallback = set_event_callback;
}

} // namespace offload::agent::opencl::checked
