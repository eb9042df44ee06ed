// The host's side of events and fences, and its waits.
#include "server/agent/level_zero/waits.h"

#include "server/agent/host_model/call.h"
#include "server/agent/level_zero/streams.h"

#include <thread>

namespace offload::agent::level_zero {

namespace {

using Clock = std::chrono::steady_clock;
using Fence = ze_fence_handle_t;

/// Every thread must have been waiting for this long before it counts as a deadlock.
constexpr auto patience = std::chrono::seconds(1);

ze_result_t signal_from_host(Streams& streams, Event event) {
    const ze_result_t result = next.zeEventHostSignal(event);
    if (result == ZE_RESULT_SUCCESS) {
        streams.promised.insert(event);
        ++streams.changes;
        streams.release_ready();
    }
    return result;
}

/// Reports the wait, and signals the events that hold it up, so that the program goes on.
void break_deadlock(Streams& streams, Event awaited) {
    std::set<Event> culprits;
    for (const auto& [handle, stream] : streams.all) {
        if (!stream.held.empty()) {
            std::ranges::copy_if(stream.held.front()->awaited,
                                 std::inserter(culprits, culprits.end()),
                                 [&](Event event) { return !streams.is_promised(event); });
        }
    }
    if (culprits.empty() && awaited != nullptr && !streams.is_promised(awaited)) {
        culprits.insert(awaited);
    }
    if (culprits.empty()) {
        return;
    }
    Call::current().blame(
        {.kind = FindingKind::deadlock,
         .message =
             Call::current().name() + std::string(" waits for an event that no command or thread "
                                                  "is left to signal; gdb-offload signalled it"),
         .advice =
             "Submit the command that signals it, or call zeEventHostSignal, before waiting."});
    for (Event event : culprits) {
        signal_from_host(streams, event);
    }
}

/// Calls `poll` until it is ready or the time is up. Other threads get the lock in between.
template <typename Poll>
ze_result_t wait(uint64_t timeout, const Poll& poll, Event awaited = nullptr) {
    const auto start = Clock::now();
    auto active_at = start;
    uint64_t changes = 0;
    for (bool is_first = true;; is_first = false) {
        const std::chrono::nanoseconds waited = Clock::now() - start;
        {
            const auto streams = lock_streams();
            streams->waiting_threads -= is_first ? 0 : 1;
            streams->release_ready();
            if (const ze_result_t result = poll(*streams);
                result != ZE_RESULT_NOT_READY || static_cast<uint64_t>(waited.count()) >= timeout) {
                return result;
            }
            const bool all_wait = ++streams->waiting_threads == WatchPause::count();
            if (!mode.checked || timeout != UINT64_MAX || streams->has_outside_signals ||
                !all_wait || std::exchange(changes, streams->changes) != streams->changes ||
                !other_threads_are_blocked()) {
                active_at = Clock::now();
            } else if (Clock::now() - active_at > patience) {
                break_deadlock(*streams, awaited);
            }
        }
        std::this_thread::sleep_for(
            std::min<std::chrono::nanoseconds>(waited / 8, std::chrono::milliseconds(1)));
    }
}

/// Whether the device has ended the stream's first `steps`. A command's failure is told here.
ze_result_t poll_stream(Stream& stream, uint64_t steps) {
    if (stream.released < steps || !stream.is_clear()) {
        return ZE_RESULT_NOT_READY;
    }
    const ze_result_t result = stream.drain(0);
    return result == ZE_RESULT_SUCCESS ? std::exchange(stream.failure, ZE_RESULT_SUCCESS) : result;
}

ze_result_t wait_for_event(Event event, uint64_t timeout, const std::function<ze_result_t()>& ask) {
    const auto poll = [&](Streams& streams) {
        const auto will_signal = [&](const auto& entry) {
            return std::ranges::any_of(
                entry.second.held, [&](const StepPointer& step) { return step->signals == event; });
        };
        return !streams.promised.contains(event) && std::ranges::any_of(streams.all, will_signal)
                   ? ZE_RESULT_NOT_READY
                   : ask();
    };
    const ze_result_t result = wait(timeout, poll, event);
    if (result == ZE_RESULT_SUCCESS && mode.checked) {
        mark_complete(commands_of({event}));
    }
    return result;
}

ze_result_t wait_for_fence(Fence fence, uint64_t timeout) {
    return wait(timeout, [&](Streams& streams) {
        const auto found = streams.fences.find(fence);
        Stream* stream =
            found != streams.fences.end() ? streams.find(found->second.queue) : nullptr;
        if (stream == nullptr) {
            return ZE_RESULT_ERROR_INVALID_ARGUMENT;
        }
        const FenceState& state = found->second;
        const ze_result_t result = !state.after        ? ZE_RESULT_NOT_READY
                                   : *state.after == 0 ? ZE_RESULT_SUCCESS
                                                       : poll_stream(*stream, *state.after);
        if (result != ZE_RESULT_NOT_READY && mode.checked) {
            mark_complete(state.commands);
        }
        return result;
    });
}

/// The event no longer promises anything, nor stands for a command.
void forget(Event event) {
    lock_streams()->promised.erase(event);
    if (mode.checked) {
        forget_event(event);
    }
}

/// A command that is held must not be left with a destroyed event.
ze_result_t destroy_event(Event event) {
    const auto uses_it = [&](const StepPointer& step) {
        return step->signals == event || step->resets == event ||
               std::ranges::count(step->awaited, event) > 0;
    };
    if (std::ranges::any_of(lock_streams()->all, [&](const auto& entry) {
            return std::ranges::any_of(entry.second.held, uses_it);
        })) {
        return ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE;
    }
    forget(event);
    return next.zeEventDestroy(event);
}

void intercept_event_calls(Functions& table) {
    table.zeEventPoolCreate = [](Context context, const ze_event_pool_desc_t* description,
                                 auto... rest) {
        if (description != nullptr && (description->flags & ZE_EVENT_POOL_FLAG_IPC) != 0 &&
            !mode.on_cpu) {
            lock_streams()->has_outside_signals = true;
        }
        return next.zeEventPoolCreate(context, description, rest...);
    };
    table.zeEventPoolOpenIpcHandle = [](auto... arguments) {
        lock_streams()->has_outside_signals = true;
        return next.zeEventPoolOpenIpcHandle(arguments...);
    };
    table.zeEventDestroy = destroy_event;
    table.zeEventHostSignal = [](Event event) { return signal_from_host(*lock_streams(), event); };
    table.zeEventHostReset = [](Event event) {
        forget(event);
        return next.zeEventHostReset(event);
    };
    table.zeEventHostSynchronize = [](Event event, uint64_t timeout) {
        return wait_for_event(event, timeout,
                              [&] { return next.zeEventHostSynchronize(event, 0); });
    };
    table.zeEventQueryStatus = [](Event event) {
        return wait_for_event(event, 0, [&] { return next.zeEventQueryStatus(event); });
    };
    // The timestamps are there only once the command has ended, so this tells the program of that.
    table.zeEventQueryKernelTimestamp = [](Event event, ze_kernel_timestamp_result_t* times) {
        return wait_for_event(event, 0,
                              [&] { return next.zeEventQueryKernelTimestamp(event, times); });
    };
}

void intercept_fences(Functions& table) {
    table.zeFenceCreate = [](Queue queue, const ze_fence_desc_t* description, Fence* fence) {
        const ze_result_t result = next.zeFenceCreate(queue, description, fence);
        if (result == ZE_RESULT_SUCCESS) {
            const bool is_signalled = (description->flags & ZE_FENCE_FLAG_SIGNALED) != 0;
            lock_streams()->fences[*fence] = {queue, is_signalled ? std::optional<uint64_t>(0)
                                                                  : std::nullopt};
        }
        return result;
    };
    table.zeFenceDestroy = [](Fence fence) {
        lock_streams()->fences.erase(fence);
        return next.zeFenceDestroy(fence);
    };
    table.zeFenceReset = [](Fence fence) {
        if (const auto streams = lock_streams(); streams->fences.contains(fence)) {
            streams->fences[fence] = {streams->fences[fence].queue};
        }
        return next.zeFenceReset(fence);
    };
    table.zeFenceHostSynchronize = wait_for_fence;
    table.zeFenceQueryStatus = [](Fence fence) { return wait_for_fence(fence, 0); };
}

} // namespace

ze_result_t synchronise(const void* handle, uint64_t timeout) {
    std::optional<uint64_t> steps;
    return wait(timeout, [&](Streams& streams) {
        Stream* stream = streams.find(handle);
        if (stream == nullptr) {
            return ZE_RESULT_ERROR_INVALID_ARGUMENT;
        }
        steps = steps.value_or(stream->submitted);
        const ze_result_t result = poll_stream(*stream, *steps);
        if (result != ZE_RESULT_NOT_READY && mode.checked) {
            mark_complete(last_commands_of(stream));
        }
        return result;
    });
}

void intercept_waits(Functions& table) {
    intercept_event_calls(table);
    intercept_fences(table);
    table.zeCommandQueueSynchronize = [](Queue queue, uint64_t timeout) {
        return synchronise(queue, timeout);
    };
    table.zeCommandListHostSynchronize = [](List list, uint64_t timeout) {
        return synchronise(list, timeout);
    };
}

} // namespace offload::agent::level_zero
