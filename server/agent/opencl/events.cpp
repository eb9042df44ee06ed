#include "server/agent/opencl/events.h"

#include "server/base/shared.h"

#include <atomic>
#include <cstring>
#include <map>
#include <memory>
#include <unordered_map>

namespace offload::agent::opencl {

namespace {

struct Disguise {
    std::shared_ptr<Event> ready;
    cl_command_type type = 0;
    std::shared_ptr<QueueReference> queue; ///< Set for a user event, which has none of its own.
    std::optional<Times> times; ///< Those of the user event, or of `ready` if that is one.
    size_t holders = 1;         ///< The program's references and callbacks.
};

auto disguises() {
    static auto& all = lasting<Shared<std::unordered_map<cl_event, Disguise>>>();
    return all.lock();
}

/// The user events that are not set yet, each with the number of references that the program has to
/// it.
auto unset_user_events() {
    static auto& all = lasting<Shared<std::map<cl_event, int>>>();
    return all.lock();
}

/// While this is 0, calls on events need not take the lock.
std::atomic<size_t> disguise_count = 0;
thread_local bool in_callback = false;

Disguise find_disguise(cl_event event) {
    if (disguise_count == 0) {
        return {};
    }
    const auto all = disguises();
    const auto found = all->find(event);
    return found == all->end() ? Disguise{} : found->second;
}

void change_holders(cl_event event, int change) {
    if (disguise_count == 0) {
        return;
    }
    Disguise released_after_unlock;
    const auto all = disguises();
    const auto found = all->find(event);
    if (found == all->end()) {
        return;
    }
    found->second.holders += change;
    if (found->second.holders == 0) {
        released_after_unlock = std::move(found->second);
        all->erase(found);
        --disguise_count;
    }
}

/// A user event that the program has let go of can never be set, so nothing may wait for it.
void change_event_references(cl_event event, int change) {
    change_holders(event, change);
    const auto all = unset_user_events();
    if (const auto found = all->find(event); found != all->end()) {
        found->second += change;
        if (found->second == 0) {
            all->erase(found);
        }
    }
}

cl_event create_user_event(cl_context context, cl_int* status) {
    cl_event event = next.clCreateUserEvent(context, status);
    if (event != nullptr) {
        track([&] { (*unset_user_events())[event] = 1; });
    }
    return event;
}

cl_int set_user_event_status(cl_event event, cl_int state) {
    if (find_disguise(event).queue) {
        return CL_INVALID_EVENT;
    }
    const cl_int status = next.clSetUserEventStatus(event, state);
    if (status == CL_SUCCESS) {
        track([&] { unset_user_events()->erase(event); });
    }
    return status;
}

cl_int get_event_info(cl_event event, cl_event_info name, size_t size, void* value,
                      size_t* size_out) {
    const cl_int status = next.clGetEventInfo(event, name, size, value, size_out);
    if (status != CL_SUCCESS || value == nullptr ||
        (name != CL_EVENT_COMMAND_TYPE && name != CL_EVENT_COMMAND_QUEUE)) {
        return status;
    }
    const Disguise found = find_disguise(event);
    if (name == CL_EVENT_COMMAND_TYPE && found.type != 0) {
        std::memcpy(value, &found.type, sizeof found.type);
    } else if (name == CL_EVENT_COMMAND_QUEUE && found.queue) {
        std::memcpy(value, static_cast<const void*>(found.queue->address()), sizeof(void*));
    }
    return status;
}

cl_int tell_time(const Times& times, cl_profiling_info name, size_t size, void* value,
                 size_t* size_out) {
    if (name < CL_PROFILING_COMMAND_QUEUED || name > CL_PROFILING_COMMAND_COMPLETE ||
        (value != nullptr && size < sizeof(cl_ulong))) {
        return CL_INVALID_VALUE;
    }
    const cl_ulong time = name < CL_PROFILING_COMMAND_START    ? times.queued
                          : name == CL_PROFILING_COMMAND_START ? times.start
                                                               : times.end;
    if (value != nullptr) {
        std::memcpy(value, &time, sizeof time);
    }
    if (size_out != nullptr) {
        *size_out = sizeof time;
    }
    return CL_SUCCESS;
}

cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t size, void* value,
                          size_t* size_out) {
    const Disguise found = find_disguise(event);
    if (found.queue && found.times) {
        return tell_time(*found.times, name, size, value, size_out);
    }
    const cl_int status = next.clGetEventProfilingInfo(event, name, size, value, size_out);
    if (status != CL_SUCCESS || !found.ready || name == CL_PROFILING_COMMAND_END ||
        name == CL_PROFILING_COMMAND_COMPLETE) {
        return status;
    }
    if (found.times) {
        return tell_time(*found.times, name, size, value, size_out);
    }
    return next.clGetEventProfilingInfo(
        found.ready->get(), name == CL_PROFILING_COMMAND_START ? CL_PROFILING_COMMAND_END : name,
        size, value, size_out);
}

void add_disguise(cl_event event, Disguise made) {
    const auto all = disguises();
    std::swap((*all)[event], made);
    disguise_count = all->size();
}

struct EventCallback {
    void (*function)(cl_event, cl_int, void*);
    void* data;

    static void call(cl_event event, cl_int state, void* self) {
        const std::unique_ptr<EventCallback> callback(static_cast<EventCallback*>(self));
        const bool nested = std::exchange(in_callback, true);
        callback->function(event, state, callback->data);
        in_callback = nested;
        change_holders(event, -1);
    }
};

cl_int set_event_callback(cl_event event, cl_int state, decltype(EventCallback::function) function,
                          void* data) {
    EventCallback* callback = nullptr;
    if (function != nullptr) {
        track([&] { callback = new EventCallback{function, data}; });
    }
    if (callback == nullptr) {
        return next.clSetEventCallback(event, state, function, data);
    }
    change_holders(event, 1);
    const cl_int status = next.clSetEventCallback(event, state, EventCallback::call, callback);
    if (status != CL_SUCCESS) {
        change_holders(event, -1);
        delete callback;
    }
    return status;
}

} // namespace

bool is_last_reference_to_unset(cl_event event) {
    const auto all = unset_user_events();
    return all->contains(event) && all->at(event) == 1;
}

bool is_in_callback() {
    return in_callback;
}

bool may_block() {
    return !in_callback && unset_user_events()->empty();
}

void disguise(cl_event done, Event ready, cl_command_type type) {
    const std::optional<Times> times = find_disguise(ready.get()).times;
    add_disguise(done, {std::make_shared<Event>(std::move(ready)), type, nullptr, times});
}

void disguise(cl_event set, cl_command_queue queue, cl_command_type type,
              std::optional<Times> times) {
    next.clRetainCommandQueue(queue);
    add_disguise(set, {nullptr, type, std::make_shared<QueueReference>(queue), times});
}

void intercept_events(cl_icd_dispatch& table) {
    table.clCreateUserEvent = create_user_event;
    table.clSetUserEventStatus = set_user_event_status;
    table.clGetEventInfo = get_event_info;
    table.clGetEventProfilingInfo = get_profiling_info;
    table.clSetEventCallback = set_event_callback;
    table.clRetainEvent = [](cl_event event) {
        change_event_references(event, 1);
        return next.clRetainEvent(event);
    };
    table.clReleaseEvent = [](cl_event event) {
        change_event_references(event, -1);
        return next.clReleaseEvent(event);
    };
}

} // namespace offload::agent::opencl
