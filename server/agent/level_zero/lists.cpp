#include "server/agent/level_zero/lists.h"

#include "server/agent/host_model/call.h"
#include "server/agent/level_zero/streams.h"
#include "server/agent/level_zero/waits.h"
#include "server/agent/session/debugger.h"
#include "server/agent/session/log.h"

namespace offload::agent::level_zero {

namespace {

// Debian's headers are older than these flags.
constexpr uint32_t in_order_list = 1U << 3;
constexpr uint32_t in_order_queue = 1U << 1;

/// Ends a call that has submitted commands. It returns the failure of any that has run by now.
ze_result_t end_submission(Handle handle) {
    {
        const auto streams = lock_streams();
        streams->release_ready();
        if (Stream* stream = streams->find(handle); stream != nullptr && !stream->is_synchronous) {
            return std::exchange(stream->failure, ZE_RESULT_SUCCESS);
        }
    }
    return synchronise(handle, UINT64_MAX);
}

void say_unseen(const std::string& call) {
    reporter().note("gdb-offload does not follow " + call +
                        ", so a launch that it makes cannot stop and is not analysed.",
                    contains(call, "Launch") || contains(call, "Graph") ||
                            contains(call, "CommandLists")
                        ? NoteKind::incomplete
                        : NoteKind::remark);
    if (mode.checked) {
        lose_track();
    }
}

/// A barrier of our own, which the device gets too.
StepPointer barrier(const char* call, Event signals, std::vector<Event> awaited,
                    std::function<void(const Submission*)> also = {}) {
    return std::make_shared<Step>(
        Step{.call = call,
             .kind = Step::Kind::barrier,
             .signals = signals,
             .awaited = std::move(awaited),
             .run =
                 [also = std::move(also)](const Step& step, Stream& stream,
                                          const Submission* submission) {
                     if (also) {
                         also(submission);
                     }
                     return next.zeCommandListAppendBarrier(stream.list(), step.signals,
                                                            step.count(), step.events());
                 },
             .stack = mode.checked ? HostStack::capture() : HostStack()});
}

/// Has the driver run its own list, because we cannot repeat all of its commands. `execute` does
/// that, and `has_ended` asks whether the device is done with it.
StepPointer as_a_whole(Streams& streams, const Recording& recording, const std::string& call,
                       std::function<ze_result_t(Stream&)> execute,
                       std::function<bool(Stream&)> has_ended) {
    streams.has_outside_signals = true;
    const auto run = [call, steps = recording.steps, execute = std::move(execute),
                      has_ended = std::move(has_ended)](const Step&, Stream& stream,
                                                        const Submission*) {
        say_unseen(call);
        stream.obstacle =
            "its command list may have a call of " + call + ", which gdb-offload cannot repeat";
        for (const StepPointer& step : steps) {
            if (step->announce) {
                step->announce(*step, stream);
            }
        }
        stream.obstacle.clear();
        stream.drain(UINT64_MAX);
        stream.unseen_work_ended = [has_ended, &stream] { return has_ended(stream); };
        return execute(stream);
    };
    return std::make_shared<Step>(
        Step{.call = "zeCommandQueueExecuteCommandLists", .kind = Step::Kind::barrier, .run = run});
}

/// A copy of the list's last step, which leaves its command in the recording when it runs.
StepPointer noting_command(Step step, Recording& recording) {
    recording.last_command = std::make_shared<CommandPointer>();
    step.run = [run = step.run, noted = recording.last_command](const Step& own, Stream& stream,
                                                                const Submission* submission) {
        *noted = submission->command();
        return run(own, stream, submission);
    };
    return std::make_shared<Step>(std::move(step));
}

/// A list must not be reset or destroyed while the device may be using it.
void check_list_is_idle(List list) {
    const auto streams = lock_streams();
    const auto found = streams->recordings.find(list);
    if (found == streams->recordings.end() || !found->second.last_command) {
        return;
    }
    if (const CommandPointer& last = *found->second.last_command; !last || is_in_flight(*last)) {
        Call::current().blame(
            {.kind = FindingKind::host_race,
             .message =
                 Call::current().name() +
                 std::string(" was given a list that was executed, without having waited for it"),
             .advice = "Wait for the list first: for its queue, its fence or its last event."});
    }
}

/// Submits the commands of closed lists to a queue, or to an immediate list.
ze_result_t submit_lists(Streams& streams, Handle target, std::span<List> lists, bool to_queue) {
    Stream* stream = streams.find(target);
    const auto is_closed = [&](List list) {
        return streams.recordings.contains(list) && streams.recordings[list].is_closed;
    };
    if (stream == nullptr || !std::ranges::all_of(lists, is_closed)) {
        if (mode.checked && stream != nullptr) {
            Call::current().add_detail("a list is not closed, or is immediate or destroyed");
        }
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    }
    for (List list : lists) {
        Recording& recording = streams.recordings[list];
        const std::string& unseen = recording.unrepeatable_call.empty()
                                        ? streams.distrusted_call
                                        : recording.unrepeatable_call;
        auto* queue = static_cast<Queue>(const_cast<void*>(target));
        if (unseen.empty()) {
            for (const StepPointer& step : recording.steps) {
                const bool is_last = &step == &recording.steps.back();
                Streams::hold(*stream,
                              is_last && mode.checked ? noting_command(*step, recording) : step);
            }
        } else if (to_queue) {
            Streams::hold(*stream, as_a_whole(
                                       streams, recording, unseen,
                                       [queue, list](Stream&) mutable {
                                           return next.zeCommandQueueExecuteCommandLists(
                                               queue, 1, &list, nullptr);
                                       },
                                       [queue](Stream&) {
                                           return next.zeCommandQueueSynchronize(queue, 0) !=
                                                  ZE_RESULT_NOT_READY;
                                       }));
        } else {
            Streams::hold(*stream,
                          as_a_whole(
                              streams, recording, unseen,
                              [list](Stream& own) mutable {
                                  return next.zeCommandListImmediateAppendCommandListsExp(
                                      own.list(), 1, &list, nullptr, 0, nullptr);
                              },
                              [](Stream& own) { return own.drain(0) != ZE_RESULT_NOT_READY; }));
        }
        // A queue runs one list after another.
        Streams::hold(*stream, barrier("zeCommandQueueExecuteCommandLists", nullptr, {}));
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t execute(Queue queue, uint32_t count, List* lists, ze_fence_handle_t fence) {
    if (count == 0 || lists == nullptr) {
        return count == 0 ? ZE_RESULT_ERROR_INVALID_SIZE : ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    }
    {
        const auto streams = lock_streams();
        if (fence != nullptr &&
            (!streams->fences.contains(fence) || streams->fences[fence].queue != queue)) {
            return ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT;
        }
        if (const ze_result_t result = submit_lists(*streams, queue, {lists, count}, true);
            result != ZE_RESULT_SUCCESS) {
            return result;
        }
        if (Stream& stream = *streams->find(queue); fence != nullptr) {
            Streams::hold(stream,
                          barrier("zeCommandQueueExecuteCommandLists", nullptr, {},
                                  [&all = *streams, fence](const Submission* submission) {
                                      if (const auto state = all.fences.find(fence);
                                          state != all.fences.end() && submission != nullptr) {
                                          state->second.commands = {submission->command()};
                                      }
                                  }));
            streams->fences[fence].after = stream.submitted;
        }
    }
    return end_submission(queue);
}

ze_result_t append_lists(List target, uint32_t count, List* lists, Event signals,
                         uint32_t wait_count, Event* awaited) {
    constexpr const char* call = "zeCommandListImmediateAppendCommandListsExp";
    {
        const auto streams = lock_streams();
        Stream* stream = streams->find(target);
        if (stream == nullptr || lists == nullptr) {
            return ZE_RESULT_ERROR_INVALID_ARGUMENT;
        }
        Streams::hold(*stream, barrier(call, nullptr, copy_events(awaited, wait_count)));
        if (const ze_result_t result = submit_lists(*streams, target, {lists, count}, false);
            result != ZE_RESULT_SUCCESS) {
            return result;
        }
        Streams::hold(*stream, barrier(call, signals, {}));
    }
    return end_submission(target);
}

/// Returns false if the stream still holds commands, which the program must wait for first.
bool remove_stream(Streams& streams, Handle handle) {
    if (Stream* stream = streams.find(handle)) {
        if (!stream->held.empty()) {
            return false;
        }
        if (stream->is_clear()) {
            stream->drain(UINT64_MAX);
        }
        if (mode.checked) {
            change_queue_references(stream, -1);
        }
    }
    streams.all.erase(handle);
    streams.in_order.erase(handle);
    return true;
}

void intercept_creation(Functions& table) {
    table.zeCommandQueueCreate = [](Context context, Device device,
                                    const ze_command_queue_desc_t* description, Queue* queue) {
        const ze_result_t result = next.zeCommandQueueCreate(context, device, description, queue);
        if (result == ZE_RESULT_SUCCESS) {
            lock_streams()->all.try_emplace(*queue, context, device, *description, nullptr);
        }
        return result;
    };
    table.zeCommandListCreateImmediate =
        [](Context context, Device device, const ze_command_queue_desc_t* description, List* list) {
            const ze_result_t result =
                next.zeCommandListCreateImmediate(context, device, description, list);
            if (const auto streams = lock_streams(); result == ZE_RESULT_SUCCESS) {
                streams->all.try_emplace(*list, context, device, *description, *list);
                if ((description->flags & in_order_queue) != 0) {
                    streams->in_order.insert(*list);
                }
            }
            return result;
        };
    table.zeCommandListCreate = [](Context context, Device device,
                                   const ze_command_list_desc_t* description, List* list) {
        const ze_result_t result = next.zeCommandListCreate(context, device, description, list);
        if (result == ZE_RESULT_SUCCESS) {
            lock_streams()->recordings[*list] = {.in_order =
                                                     (description->flags & in_order_list) != 0};
        }
        return result;
    };
    table.zeCommandQueueDestroy = [](Queue queue) {
        return remove_stream(*lock_streams(), queue) ? next.zeCommandQueueDestroy(queue)
                                                     : ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE;
    };
    table.zeCommandListDestroy = [](List list) {
        check_list_is_idle(list);
        lock_streams()->recordings.erase(list);
        return remove_stream(*lock_streams(), list) ? next.zeCommandListDestroy(list)
                                                    : ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE;
    };
}

} // namespace

ze_result_t append(List list, Step step, const std::function<ze_result_t()>& as_given) {
    step.stack = mode.checked ? HostStack::capture() : HostStack();
    {
        const auto streams = lock_streams();
        Stream* stream = streams->find(list);
        if (stream == nullptr) {
            const ze_result_t result = as_given();
            if (const auto recording = streams->recordings.find(list);
                result == ZE_RESULT_SUCCESS && recording != streams->recordings.end()) {
                step.in_order = recording->second.in_order;
                recording->second.steps.push_back(std::make_shared<Step>(std::move(step)));
            }
            return result;
        }
        step.in_order = streams->in_order.contains(list);
        Streams::hold(*stream, std::make_shared<Step>(std::move(step)));
    }
    return end_submission(list);
}

ze_result_t append_unrepeatable(const CallInfo& call, const Words& arguments,
                                const std::function<ze_result_t()>& as_given) {
    auto* list = reinterpret_cast<List>(arguments[0]);
    const auto* events = reinterpret_cast<Event*>(call.argument("phWaitEvents", arguments));
    const auto step = std::make_shared<Step>(
        Step{.call = call.name,
             .signals = reinterpret_cast<Event>(call.argument("hSignalEvent", arguments)),
             .awaited = copy_events(events, call.argument("numWaitEvents", arguments)),
             .run = [&](const Step&, Stream& stream, const Submission*) {
                 stream.list();
                 return as_given();
             }});
    {
        const auto streams = lock_streams();
        Stream* stream = streams->find(list);
        if (stream == nullptr) {
            if (streams->recordings.contains(list)) {
                streams->recordings[list].unrepeatable_call = call.name;
            }
            return as_given();
        }
        say_unseen(call.name);
        Streams::hold(*stream, step);
        // It may wait for events that we do not know, if we do not know all of its parameters.
        const bool is_understood = call.parameters.size() > 1;
        if (is_understood) {
            streams->release_ready();
        }
        // It cannot be held, so the device gets it now, with all that is held before it.
        if (!stream->held.empty()) {
            streams->has_outside_signals = true;
            stream->obstacle =
                std::string("it had to go to the device before a call of ") + call.name;
            while (!stream->held.empty()) {
                streams->release_first(*stream);
            }
            stream->obstacle.clear();
            stream->unseen_work_ended = [stream] {
                return stream->drain(0) != ZE_RESULT_NOT_READY;
            };
        }
    }
    return end_submission(list);
}

void distrust_lists(const std::string& call) {
    const auto streams = lock_streams();
    streams->distrusted_call = call;
    streams->has_outside_signals = true;
}

bool is_device_idle() {
    return std::ranges::all_of(lock_streams()->all,
                               [](auto& entry) { return entry.second.is_clear(); });
}

void intercept_lists(Functions& table) {
    intercept_creation(table);
    intercept_commands(table);
    table.zeCommandListClose = [](List list) {
        const ze_result_t result = next.zeCommandListClose(list);
        if (const auto streams = lock_streams();
            result == ZE_RESULT_SUCCESS && streams->recordings.contains(list)) {
            streams->recordings[list].is_closed = true;
        }
        return result;
    };
    table.zeCommandListReset = [](List list) {
        check_list_is_idle(list);
        if (const auto streams = lock_streams(); streams->recordings.contains(list)) {
            streams->recordings[list] = {.in_order = streams->recordings[list].in_order};
        }
        return next.zeCommandListReset(list);
    };
    table.zeCommandQueueExecuteCommandLists = execute;
    table.zeCommandListImmediateAppendCommandListsExp = append_lists;
}

} // namespace offload::agent::level_zero
