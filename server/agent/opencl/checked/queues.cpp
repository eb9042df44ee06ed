#include "server/agent/opencl/checked/queues.h"

#include "server/agent/opencl/checked/calls.h"
#include "server/agent/opencl/events.h"
#include "server/agent/session/host_lines.h"
#include "server/base/shared.h"
#include "server/engine/memory/memory_state.h"

#include <set>
#include <thread>
#include <unordered_map>

namespace offload::agent::opencl::checked {

namespace {

using namespace checks;
using Commands = std::vector<CommandPointer>;
using Clock = std::chrono::steady_clock;

/// How long every thread must have been waiting.
constexpr auto patience = std::chrono::seconds(1);

struct Queue {
    CommandPointer barrier;        ///< What any new command follows.
    std::set<CommandPointer> ends; ///< The commands that nothing in the queue follows.
    int references = 1;            ///< The program's own.
};

struct State {
    std::unordered_map<cl_command_queue, Queue> queues;
    std::unordered_map<cl_event, CommandPointer> events;
    std::map<cl_event, CommandPointer> unset_user_events;
    std::set<cl_event> forced; ///< User events that we set, to end a deadlock.
    std::vector<std::pair<CommandPointer, Event>> unsettled;
    int waiting_threads = 0;
};

State& state() {
    static auto& instance = lasting<State>();
    return instance;
}

std::recursive_mutex& turns() {
    static auto& mutex = lasting<std::recursive_mutex>();
    return mutex;
}

Commands commands_of(cl_uint count, const cl_event* list) {
    const auto lock = lock_world();
    Commands commands;
    for (cl_event event : std::span(list, list != nullptr ? count : 0)) {
        if (const auto found = state().events.find(event); found != state().events.end()) {
            commands.push_back(found->second);
        }
    }
    return commands;
}

void mark_complete(const Commands& commands) {
    const auto lock = lock_world();
    for (const CommandPointer& command : commands) {
        world().order.mark_complete(*command);
    }
}

cl_int set_user_event(cl_event event, cl_int status) {
    {
        const auto lock = lock_world();
        if (state().forced.erase(event) != 0) {
            return CL_SUCCESS;
        }
        if (const auto unset = status <= CL_COMPLETE
                                   ? state().unset_user_events.extract(event)
                                   : decltype(State::unset_user_events)::node_type()) {
            world().order.mark_run(*unset.mapped());
        }
    }
    return inner.clSetUserEventStatus(event, status);
}

/// Reports the wait, and sets the user events that hold it up, so that the program goes on.
void break_deadlock(const Commands& awaited) {
    std::vector<cl_event> culprits;
    {
        const auto lock = lock_world();
        Finding finding{
            .kind = FindingKind::deadlock,
            .message =
                Call::current().name() +
                std::string(
                    " waits for a user event that no thread is left to set; gdb-offload set it"),
            .advice = "Call clSetUserEventStatus before waiting, or from another thread."};
        for (const auto& [event, user] : state().unset_user_events) {
            if (std::ranges::any_of(awaited, [&, &user = user](const CommandPointer& command) {
                    return world().order.precedes(*user, *command);
                })) {
                culprits.push_back(event);
                finding.locations.push_back(host_location(user->stack, "the event created"));
            }
        }
        if (!culprits.empty()) {
            Call::current().blame(std::move(finding));
        }
    }
    for (cl_event event : culprits) {
        set_user_event(event, CL_COMPLETE);
        const auto lock = lock_world();
        state().forced.insert(event);
    }
}

/// Returns once no user event holds up these commands.
void await_user_events(const Commands& awaited) {
    auto lock = lock_world();
    ++state().waiting_threads;
    auto pause = std::chrono::microseconds(20);
    for (auto active_at = Clock::now();
         !state().unset_user_events.empty() && !std::ranges::all_of(awaited, &Command::has_run);) {
        const bool all_wait = state().waiting_threads == ApiCall::count();
        lock.unlock();
        std::this_thread::sleep_for(pause);
        pause = std::min<decltype(pause)>(2 * pause, std::chrono::milliseconds(5));
        if (!all_wait || !settle() || !other_threads_are_blocked()) {
            active_at = Clock::now();
        } else if (Clock::now() - active_at > patience) {
            break_deadlock(awaited);
        }
        lock.lock();
    }
    --state().waiting_threads;
}

cl_int wait_for(const Commands& commands, const std::function<cl_int()>& real) {
    await_user_events(commands);
    const cl_int status = real();
    if (status == CL_SUCCESS || status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
        mark_complete(commands);
    }
    return status;
}

cl_int finish_queue(cl_command_queue queue) {
    Commands ends;
    {
        const auto lock = lock_world();
        const std::set<CommandPointer>& all = state().queues[queue].ends;
        ends.assign(all.begin(), all.end());
    }
    const cl_int status = wait_for(ends, [&] { return inner.clFinish(queue); });
    const auto lock = lock_world();
    std::erase_if(state().queues[queue].ends,
                  [](const CommandPointer& end) { return world().order.is_complete(*end); });
    return status;
}

/// The runtime may give a released queue's handle to a new one, which must not inherit its order.
void change_references(cl_command_queue queue, int change) {
    const auto lock = lock_world();
    int& references = state().queues[queue].references;
    references += change;
    if (references == 0) {
        state().queues.erase(queue);
    }
}

cl_event create_user_event(cl_context context, cl_int* status) {
    cl_event event = inner.clCreateUserEvent(context, status);
    if (event != nullptr) {
        const auto lock = lock_world();
        const auto command = std::make_shared<Command>();
        command->stack = HostStack::capture();
        world().order.add(command, {});
        state().events[event] = state().unset_user_events[event] = command;
        state().forced.erase(event);
    }
    return event;
}

cl_int release_event(cl_event event) {
    {
        // An unset user event stays alive, in case it has to be set to end a deadlock.
        const auto lock = lock_world();
        if (state().unset_user_events.contains(event) && is_last_reference_to_unset(event)) {
            next.clRetainEvent(event);
        }
    }
    return inner.clReleaseEvent(event);
}

cl_int get_event_info(cl_event event, cl_event_info name, size_t size, void* value,
                      size_t* size_out) {
    const cl_int status = inner.clGetEventInfo(event, name, size, value, size_out);
    if (status == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS && value != nullptr &&
        *static_cast<cl_int*>(value) == CL_COMPLETE) {
        mark_complete(commands_of(1, &event));
    }
    return status;
}

cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t size, void* value,
                          size_t* size_out) {
    const cl_int status = inner.clGetEventProfilingInfo(event, name, size, value, size_out);
    if (status == CL_SUCCESS) {
        mark_complete(commands_of(1, &event));
    }
    return status;
}

struct Callback {
    void (*function)(cl_event, cl_int, void*);
    void* data;
    Commands completed;

    static void call(cl_event event, cl_int status, void* self) {
        const ApiCall scope(settle);
        const std::unique_ptr<Callback> callback(static_cast<Callback*>(self));
        mark_complete(callback->completed);
        callback->function(event, status, callback->data);
    }
};

cl_int set_event_callback(cl_event event, cl_int when, decltype(Callback::function) function,
                          void* data) {
    auto* callback =
        new Callback{function, data, when == CL_COMPLETE ? commands_of(1, &event) : Commands()};
    const cl_int status = inner.clSetEventCallback(
        event, when, function != nullptr ? Callback::call : nullptr, callback);
    if (status != CL_SUCCESS) {
        delete callback;
    }
    return status;
}

template <Submission::Role Role, auto Real>
cl_int enqueue_order(cl_command_queue queue, cl_uint count, const cl_event* list, cl_event* event) {
    Submission submission({queue, count, list, event}, Role);
    const cl_int status = (inner.*Real)(queue, count, list, submission.event());
    submission.apply([] {});
    return submission.finish(status);
}

} // namespace

Submission::Submission(const Waiting& waiting, Role role) : waiting_(waiting), turn_(turns()) {
    command_->name = Call::current().name();
    command_->stack = HostStack::capture();
    const bool in_order = (info<cl_command_queue_properties>(next.clGetCommandQueueInfo,
                                                             waiting.queue, CL_QUEUE_PROPERTIES) &
                           CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
    const auto lock = lock_world();
    Queue& queue = state().queues[waiting.queue];
    Commands after = commands_of(waiting.count, waiting.list);
    if (role != Role::work && waiting.count == 0) {
        after.assign(queue.ends.begin(), queue.ends.end());
    }
    if (queue.barrier) {
        after.push_back(queue.barrier);
    }
    world().order.add(command_, after);
    for (const CommandPointer& earlier : after) {
        queue.ends.erase(earlier);
    }
    // Now and then, or a program that only waits for events would leave all of them here.
    if (std::has_single_bit(queue.ends.size())) {
        std::erase_if(queue.ends,
                      [](const CommandPointer& end) { return world().order.is_complete(*end); });
    }
    queue.ends.insert(command_);
    if (in_order || role == Role::barrier) {
        queue.barrier = command_;
    }
}

void Submission::apply(std::function<void()> effect) {
    const auto lock = lock_world();
    world().order.when_ready(command_, [command = command_, effect = std::move(effect)] {
        world().order.begin(command);
        track(effect);
    });
}

cl_int Submission::finish(cl_int status, bool blocking) {
    if (turn_.owns_lock()) {
        turn_.unlock();
    }
    if (status != CL_SUCCESS || event_.get() == nullptr) {
        return status;
    }
    if (blocking) {
        next.clFlush(waiting_.queue);
        status = wait_for({command_}, [&] { return next.clWaitForEvents(1, event_.address()); });
    } else if (may_block()) {
        next.clWaitForEvents(1, event_.address());
    } else {
        next.clFlush(waiting_.queue);
    }
    done_ = has_ended(event_.get());
    const auto lock = lock_world();
    if (!done_) {
        next.clRetainEvent(event_.get());
        state().unsettled.emplace_back(command_, Event(event_.get()));
    }
    if (waiting_.event != nullptr) {
        state().events[event_.get()] = command_;
        *waiting_.event = event_.release();
    } else {
        inner.clReleaseEvent(event_.release());
    }
    return status;
}

bool settle() {
    auto lock = lock_world();
    auto pending = std::exchange(state().unsettled, {});
    lock.unlock();
    std::erase_if(pending, [](auto& entry) {
        return (may_block() && next.clWaitForEvents(1, entry.second.address()) == CL_SUCCESS) ||
               has_ended(entry.second.get());
    });
    lock.lock();
    std::ranges::move(pending, std::back_inserter(state().unsettled));
    return std::ranges::none_of(state().unsettled,
                                [](const auto& entry) { return entry.first->can_run(); });
}

void forget_order() {
    const auto lock = lock_world();
    for (const auto& [handle, queue] : state().queues) {
        mark_complete({queue.ends.begin(), queue.ends.end()});
    }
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
        change_references(queue, 1);
        return inner.clRetainCommandQueue(queue);
    };
    table.clReleaseCommandQueue = [](cl_command_queue queue) {
        change_references(queue, -1);
        return inner.clReleaseCommandQueue(queue);
    };
    table.clReleaseEvent = release_event;
    table.clWaitForEvents = [](cl_uint count, const cl_event* list) {
        return wait_for(commands_of(count, list),
                        [&] { return inner.clWaitForEvents(count, list); });
    };
    table.clCreateUserEvent = create_user_event;
    table.clSetUserEventStatus = set_user_event;
    table.clGetEventInfo = get_event_info;
    table.clGetEventProfilingInfo = get_profiling_info;
    table.clSetEventCallback = set_event_callback;
}

} // namespace offload::agent::opencl::checked
