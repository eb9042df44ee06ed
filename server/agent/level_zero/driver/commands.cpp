// Queues, command lists and events. Only an immediate list does anything: the adapter records the
// others, and gives their commands to an immediate list when their turn comes.
#include "server/agent/level_zero/api/rectangle.h"
#include "server/agent/level_zero/driver/objects.h"

#include <atomic>
#include <bit>
#include <cstring>

namespace offload::agent::level_zero::driver {

namespace {

using List = ze_command_list_handle_t;
using Event = ze_event_handle_t;

struct ListState {
    bool is_immediate = false;
    bool is_closed = false;
    uint64_t last_end = 0; ///< When its last command ended.
};

struct EventState {
    bool is_signalled = false;
    ze_kernel_timestamp_data_t times{};
};

ListState& list_state(List list) {
    return *reinterpret_cast<ListState*>(list);
}

EventState& event_state(Event event) {
    return *reinterpret_cast<EventState*>(event);
}

ze_result_t set_signalled(Event event, bool is_signalled) {
    std::atomic_ref(event_state(event).is_signalled) = is_signalled;
    return ZE_RESULT_SUCCESS;
}

ze_result_t query(Event event) {
    return std::atomic_ref(event_state(event).is_signalled) ? ZE_RESULT_SUCCESS
                                                            : ZE_RESULT_NOT_READY;
}

/// Does a command, if its list is an immediate one. `work` returns false if it cannot be done.
template <typename Work>
ze_result_t perform_in_list(List list, Event signal, const Work& work, uint64_t start = now()) {
    ListState& state = list_state(list);
    if (!state.is_immediate) {
        return state.is_closed ? ZE_RESULT_ERROR_INVALID_ARGUMENT : ZE_RESULT_SUCCESS;
    }
    const bool is_done = work();
    state.last_end = std::max(now(), start + 1);
    // A command that has failed signals too, or a program that ignores the error would hang.
    if (signal != nullptr) {
        event_state(signal).times = {start, state.last_end};
        set_signalled(signal, true);
    }
    return is_done ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

/// The adapter signals a launch's event with a barrier, after one before the kernel. So the time
/// since the last command is the kernel's.
ze_result_t barrier(List list, Event signal) {
    const uint64_t last_end = list_state(list).last_end;
    return perform_in_list(list, signal, [] { return true; }, last_end != 0 ? last_end : now());
}

bool copy(void* to, const void* from, size_t size) {
    const bool is_possible = is_accessible(to, size) && is_accessible(from, size);
    std::memmove(to, from, is_possible ? size : 0);
    return is_possible;
}

ze_result_t fill(List list, void* to, const void* pattern, size_t pattern_size, size_t size,
                 Event signal, uint32_t /*count*/, Event* /*waits*/) {
    if (!std::has_single_bit(pattern_size) || pattern_size > max_pattern_bytes) {
        return ZE_RESULT_ERROR_INVALID_SIZE;
    }
    return perform_in_list(list, signal, [&] {
        const bool is_possible = is_accessible(to, size);
        for (size_t done = 0; is_possible && done < size;) {
            // After the first copy of the pattern, each round doubles what has been filled.
            const size_t part = std::min(std::max(done, pattern_size), size - done);
            std::memcpy(static_cast<char*>(to) + done, done == 0 ? pattern : to, part);
            done += part;
        }
        return is_possible;
    });
}

ze_result_t copy_rectangle(List list, void* to, const ze_copy_region_t* to_part, uint32_t to_pitch,
                           uint32_t to_slice_pitch, const void* from,
                           const ze_copy_region_t* from_part, uint32_t from_pitch,
                           uint32_t from_slice_pitch, Event signal, uint32_t /*count*/,
                           Event* /*waits*/) {
    if (to_part->width != from_part->width || to_part->height != from_part->height ||
        to_part->depth != from_part->depth) {
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    }
    return perform_in_list(list, signal, [&] {
        return std::ranges::equal(Rectangle{*to_part, to_pitch, to_slice_pitch}.rows(),
                                  Rectangle{*from_part, from_pitch, from_slice_pitch}.rows(),
                                  [&](Span target, Span source) {
                                      return is_accessible(to, target.end) &&
                                             is_accessible(from, source.end) &&
                                             copy(static_cast<char*>(to) + target.begin,
                                                  static_cast<const char*>(from) + source.begin,
                                                  target.size());
                                  });
    });
}

ze_result_t copy_timestamps(List list, uint32_t count, Event* events, void* to,
                            const size_t* offsets, Event signal, uint32_t /*wait_count*/,
                            Event* /*waits*/) {
    return perform_in_list(list, signal, [&] {
        bool is_done = true;
        for (uint32_t index = 0; index < count && is_done; ++index) {
            const ze_kernel_timestamp_result_t result{event_state(events[index]).times,
                                                      event_state(events[index]).times};
            is_done = copy(static_cast<char*>(to) +
                               (offsets != nullptr ? offsets[index] : index * sizeof result),
                           &result, sizeof result);
        }
        return is_done;
    });
}

void add_appends(Functions& table) {
    constexpr auto do_nothing = [](List list, auto...) { return barrier(list, nullptr); };
    table.zeCommandListAppendBarrier = [](List list, Event signal, auto...) {
        return barrier(list, signal);
    };
    table.zeCommandListAppendSignalEvent = barrier;
    table.zeCommandListAppendMemoryRangesBarrier = [](List list, auto, auto, auto, Event signal,
                                                      auto...) { return barrier(list, signal); };
    table.zeCommandListAppendWaitOnEvents = do_nothing;
    table.zeCommandListAppendMemoryPrefetch = do_nothing;
    table.zeCommandListAppendMemAdvise = do_nothing;
    // The adapter runs the kernel itself.
    table.zeCommandListAppendLaunchKernel = do_nothing;
    table.zeCommandListAppendEventReset = [](List list, Event event) {
        return perform_in_list(list, nullptr,
                               [&] { return set_signalled(event, false) == ZE_RESULT_SUCCESS; });
    };
    table.zeCommandListAppendMemoryCopy = [](List list, void* to, const void* from, size_t size,
                                             Event signal, auto...) {
        return perform_in_list(list, signal, [&] { return copy(to, from, size); });
    };
    table.zeCommandListAppendMemoryCopyFromContext = [](List list, void* to, auto, const void* from,
                                                        size_t size, Event signal, auto...) {
        return perform_in_list(list, signal, [&] { return copy(to, from, size); });
    };
    table.zeCommandListAppendMemoryFill = fill;
    table.zeCommandListAppendMemoryCopyRegion = copy_rectangle;
    table.zeCommandListAppendWriteGlobalTimestamp = [](List list, uint64_t* to, Event signal,
                                                       auto...) {
        return perform_in_list(list, signal,
                               [&, time = now()] { return copy(to, &time, sizeof time); });
    };
    table.zeCommandListAppendQueryKernelTimestamps = copy_timestamps;
}

void add_events(Functions& table) {
    struct Pool {
        uint32_t count;
    };
    table.zeEventPoolCreate = [](auto, const ze_event_pool_desc_t* description, auto, auto,
                                 auto* pool) {
        return description->count == 0
                   ? ZE_RESULT_ERROR_INVALID_SIZE
                   : create(Pool{description->count}, "ze_event_pool_handle_t", pool);
    };
    table.zeEventPoolDestroy = destroy_any;
    table.zeEventCreate = [](ze_event_pool_handle_t pool, const ze_event_desc_t* description,
                             Event* event) {
        return description->index >= reinterpret_cast<Pool*>(pool)->count
                   ? ZE_RESULT_ERROR_INVALID_ARGUMENT
                   : create(EventState{}, "ze_event_handle_t", event);
    };
    table.zeEventDestroy = destroy_any;
    table.zeEventHostSignal = [](Event event) { return set_signalled(event, true); };
    table.zeEventHostReset = [](Event event) { return set_signalled(event, false); };
    table.zeEventQueryStatus = query;
    // The adapter does the waiting, and only ever asks with a timeout of 0.
    table.zeEventHostSynchronize = [](Event event, uint64_t) { return query(event); };
    table.zeEventQueryKernelTimestamp = [](Event event, ze_kernel_timestamp_result_t* result) {
        *result = {event_state(event).times, event_state(event).times};
        return query(event);
    };
    table.zeFenceCreate = [](auto, auto, auto* fence) {
        return create(Stateless{}, "ze_fence_handle_t", fence);
    };
    table.zeFenceDestroy = destroy_any;
    table.zeFenceReset = succeed;
    table.zeFenceQueryStatus = succeed;
    table.zeFenceHostSynchronize = succeed;
}

} // namespace

void add_commands(Functions& table) {
    add_appends(table);
    add_events(table);
    table.zeCommandQueueCreate = [](auto, auto, const ze_command_queue_desc_t* description,
                                    auto* queue) {
        return description->ordinal != 0 ? ZE_RESULT_ERROR_INVALID_ARGUMENT
                                         : create(Stateless{}, "ze_command_queue_handle_t", queue);
    };
    table.zeCommandQueueDestroy = destroy_any;
    table.zeCommandQueueExecuteCommandLists = succeed;
    table.zeCommandQueueSynchronize = succeed;
    table.zeCommandListCreate = [](auto, auto, auto, List* list) {
        return create(ListState{}, "ze_command_list_handle_t", list);
    };
    table.zeCommandListCreateImmediate = [](auto, auto, auto, List* list) {
        return create(ListState{.is_immediate = true}, "ze_command_list_handle_t", list);
    };
    table.zeCommandListDestroy = destroy_any;
    table.zeCommandListClose = [](List list) {
        list_state(list).is_closed = true;
        return ZE_RESULT_SUCCESS;
    };
    table.zeCommandListReset = [](List list) {
        list_state(list).is_closed = false;
        return ZE_RESULT_SUCCESS;
    };
    table.zeCommandListHostSynchronize = succeed;
    table.zeCommandListImmediateAppendCommandListsExp = succeed;
}

} // namespace offload::agent::level_zero::driver
