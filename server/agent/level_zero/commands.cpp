// Turns each call that appends a command into a step, which can be run later and many times.
#include "server/agent/host_model/call.h"
#include "server/agent/host_model/transfers.h"
#include "server/agent/level_zero/api/rectangle.h"
#include "server/agent/level_zero/launches.h"
#include "server/agent/level_zero/lists.h"
#include "server/agent/session/debugger.h"
#include "server/agent/session/writers.h"

namespace offload::agent::level_zero {

namespace {

using StepKind = Step::Kind;

/// The last three parameters of most of these calls.
struct Events {
    Event signals = nullptr;
    uint32_t count = 0;
    Event* awaited = nullptr;
};

/// `real` takes a list and the three parameters about events, and must own all else that it uses.
/// In a checked run, `effect` first tells the host model what the command does, and may shorten it.
template <typename Real, typename Effect>
ze_result_t append_command(const char* call, StepKind kind, List list, const Events& events,
                           Real real, Effect effect, const writers::Bytes& written = {},
                           writers::Reach reach = writers::Reach::all) {
    const auto note_write = [=](const Step& step, Stream&) {
        if (written.size != 0) {
            writers::note_transfer(step.call, written, reach);
        }
    };
    return append(list,
                  {.call = call,
                   .kind = kind,
                   .signals = events.signals,
                   .awaited = copy_events(events.awaited, events.count),
                   .run =
                       [=](const Step& step, Stream& stream, const Submission* submission) {
                           note_write(step, stream);
                           Real safe = real;
                           if (submission != nullptr) {
                               effect(safe, stream.context, *submission);
                           }
                           return safe(stream.list(), step.signals, step.count(), step.events());
                       },
                   .announce = note_write},
                  [&] { return real(list, events.signals, events.count, events.awaited); });
}

template <typename Real>
ze_result_t append_order(const char* call, StepKind kind, List list, const Events& events,
                         Real real) {
    return append_command(call, kind, list, events, real, [](Real&, Context, const Submission&) {});
}

void transfer(const Submission& submission, Operand to, Operand from) {
    submission.apply([to = std::move(to), from = std::move(from), command = submission.command()](
                         HostModel& model) { apply_transfer(model, command, to, from); });
}

struct Copy {
    void* to;
    const void* from;
    size_t size;
    Context source = nullptr; ///< Set if the source belongs to another context.

    ze_result_t operator()(List list, auto... events) const {
        return source != nullptr
                   ? next.zeCommandListAppendMemoryCopyFromContext(list, to, source, from, size,
                                                                   events...)
                   : next.zeCommandListAppendMemoryCopy(list, to, from, size, events...);
    }
};

ze_result_t append_copy(const char* call, List list, const Copy& given, const Events& events) {
    return append_command(
        call, StepKind::work, list, events, given,
        [](Copy& copy, Context context, const Submission& submission) {
            const Operand to = operand_at(copy.to, copy.size, context);
            transfer(
                submission, to,
                operand_at(copy.from, copy.size, copy.source != nullptr ? copy.source : context));
        },
        writers::Bytes::at(given.to, given.size));
}

struct Fill {
    void* to;
    std::string pattern;
    size_t size;

    ze_result_t operator()(List list, auto... events) const {
        return next.zeCommandListAppendMemoryFill(list, to, pattern.data(), pattern.size(), size,
                                                  events...);
    }
};

ze_result_t append_fill(List list, void* to, const void* pattern, size_t pattern_size, size_t size,
                        Event signals, uint32_t count, Event* awaited) {
    // No device takes a pattern anywhere near this long.
    if (constexpr size_t longest = 1 << 16; pattern == nullptr || pattern_size > longest) {
        return pattern == nullptr ? ZE_RESULT_ERROR_INVALID_NULL_POINTER
                                  : ZE_RESULT_ERROR_INVALID_SIZE;
    }
    return append_command(
        "zeCommandListAppendMemoryFill", StepKind::work, list, {signals, count, awaited},
        Fill{to, {static_cast<const char*>(pattern), pattern_size}, size},
        [](Fill& command, Context context, const Submission& submission) {
            transfer(submission, operand_at(command.to, command.size, context), {});
        },
        writers::Bytes::at(to, size));
}

ze_result_t copy_rectangle(List list, void* to, const ze_copy_region_t* to_part, uint32_t to_pitch,
                           uint32_t to_slice_pitch, const void* from,
                           const ze_copy_region_t* from_part, uint32_t from_pitch,
                           uint32_t from_slice_pitch, Event signals, uint32_t count,
                           Event* awaited) {
    if (to_part == nullptr || from_part == nullptr) {
        return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    }
    const Rectangle target{*to_part, to_pitch, to_slice_pitch};
    const Rectangle source{*from_part, from_pitch, from_slice_pitch};
    const Span bounds = target.bounds();
    return append_command(
        "zeCommandListAppendMemoryCopyRegion", StepKind::work, list, {signals, count, awaited},
        [=](List into, auto... events) {
            return next.zeCommandListAppendMemoryCopyRegion(
                into, to, &target.part, to_pitch, to_slice_pitch, from, &source.part, from_pitch,
                from_slice_pitch, events...);
        },
        [=](auto&, Context, const Submission& submission) {
            transfer(submission, rows_at(to, target.rows()), rows_at(from, source.rows()));
        },
        writers::Bytes::at(static_cast<char*>(to) + bounds.begin, bounds.end - bounds.begin),
        writers::Reach::some);
}

/// For a command that writes timestamps over so many bytes.
auto writes(void* to, size_t bytes) {
    return [=](auto&, Context context, const Submission& submission) {
        size_t size = bytes;
        transfer(submission, operand_at(to, size, context), {});
    };
}

ze_result_t copy_timestamps(List list, uint32_t event_count, Event* timed, void* to,
                            const size_t* offsets, Event signals, uint32_t count, Event* awaited) {
    if (timed == nullptr) {
        return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    }
    const std::vector<Event> kept(timed, timed + event_count);
    const std::vector<size_t> places(offsets, offsets + (offsets != nullptr ? event_count : 0));
    constexpr size_t each = sizeof(ze_kernel_timestamp_result_t);
    return append_command(
        "zeCommandListAppendQueryKernelTimestamps", StepKind::work, list, {signals, count, awaited},
        [=](List into, auto... events) {
            return next.zeCommandListAppendQueryKernelTimestamps(
                into, event_count, const_cast<Event*>(kept.data()), to,
                places.empty() ? nullptr : places.data(), events...);
        },
        writes(to, places.empty() ? event_count * each : std::ranges::max(places) + each));
}

template <auto Real>
ze_result_t append_launch(const char* call, List list, ze_kernel_handle_t handle,
                          const ze_group_count_t* groups, const Events& events) {
    const auto kernel = find_kernel(handle);
    if (!kernel || groups == nullptr) {
        return groups == nullptr ? ZE_RESULT_ERROR_INVALID_NULL_POINTER
                                 : ZE_RESULT_ERROR_INVALID_ARGUMENT;
    }
    const auto recorded = std::make_shared<const RecordedLaunch>(kernel, *kernel->settings.lock(),
                                                                 *groups, next.*Real);
    if (const std::string why = mode.on_cpu ? recorded->obstacle() : ""; !why.empty()) {
        const bool is_supported = kernel->copy != nullptr && kernel->copy->obstacle().empty();
        const std::string name =
            kernel->copy != nullptr ? kernel->copy->kernel->display_name : kernel->name;
        if (is_supported && mode.checked) {
            Call::current().add_detail("for kernel " + name + ", " + why);
        } else {
            say_cannot_run(name, why);
        }
        return is_supported ? ZE_RESULT_ERROR_INVALID_ARGUMENT
                            : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    }
    // A step only ever runs with the streams locked.
    Streams& streams = *lock_streams();
    return append(
        list,
        {.call = call,
         .signals = events.signals,
         .awaited = copy_events(events.awaited, events.count),
         .run =
             [recorded, &streams](const Step& step, Stream& stream, const Submission* submission) {
                 return recorded->run(streams, step, stream, submission, false);
             },
         .announce =
             [recorded, &streams](const Step& step, Stream& stream) {
                 recorded->run(streams, step, stream, nullptr, true);
             }},
        [&] {
            return (next.*Real)(list, handle, groups, events.signals, events.count, events.awaited);
        });
}

void intercept_order(Functions& table) {
    table.zeCommandListAppendBarrier = [](List list, auto... events) {
        return append_order("zeCommandListAppendBarrier", StepKind::barrier, list, {events...},
                            next.zeCommandListAppendBarrier);
    };
    // A full barrier does all that one for some ranges does.
    table.zeCommandListAppendMemoryRangesBarrier = [](List list, uint32_t, const size_t*,
                                                      const void**, auto... events) {
        return append_order("zeCommandListAppendMemoryRangesBarrier", StepKind::barrier, list,
                            {events...}, next.zeCommandListAppendBarrier);
    };
    table.zeCommandListAppendSignalEvent = [](List list, Event event) {
        return append_order("zeCommandListAppendSignalEvent", StepKind::signal, list, {event},
                            [](List into, Event signals, auto...) {
                                return next.zeCommandListAppendSignalEvent(into, signals);
                            });
    };
    table.zeCommandListAppendWaitOnEvents = [](List list, uint32_t count, Event* awaited) {
        return append_order("zeCommandListAppendWaitOnEvents", StepKind::work, list,
                            {nullptr, count, awaited}, [](List into, Event, auto... events) {
                                return next.zeCommandListAppendWaitOnEvents(into, events...);
                            });
    };
    table.zeCommandListAppendEventReset = [](List list, Event event) {
        return append(list,
                      {.call = "zeCommandListAppendEventReset",
                       .run =
                           [](const Step& step, Stream& stream, const Submission*) {
                               return next.zeCommandListAppendEventReset(stream.list(),
                                                                         step.resets);
                           },
                       .resets = event},
                      [&] { return next.zeCommandListAppendEventReset(list, event); });
    };
    table.zeCommandListAppendMemoryPrefetch = [](List list, const void* pointer, size_t size) {
        return append_order("zeCommandListAppendMemoryPrefetch", StepKind::work, list, {},
                            [=](List into, auto...) {
                                return next.zeCommandListAppendMemoryPrefetch(into, pointer, size);
                            });
    };
    table.zeCommandListAppendMemAdvise = [](List list, Device device, const void* pointer,
                                            size_t size, ze_memory_advice_t advice) {
        return append_order(
            "zeCommandListAppendMemAdvise", StepKind::work, list, {}, [=](List into, auto...) {
                return next.zeCommandListAppendMemAdvise(into, device, pointer, size, advice);
            });
    };
}

} // namespace

void intercept_commands(Functions& table) {
    intercept_order(table);
    table.zeCommandListAppendMemoryCopy = [](List list, void* to, const void* from, size_t size,
                                             auto... events) {
        return append_copy("zeCommandListAppendMemoryCopy", list, {to, from, size}, {events...});
    };
    table.zeCommandListAppendMemoryCopyFromContext =
        [](List list, void* to, Context source, const void* from, size_t size, auto... events) {
            return append_copy("zeCommandListAppendMemoryCopyFromContext", list,
                               {to, from, size, source}, {events...});
        };
    table.zeCommandListAppendMemoryFill = append_fill;
    table.zeCommandListAppendMemoryCopyRegion = copy_rectangle;
    table.zeCommandListAppendWriteGlobalTimestamp = [](List list, uint64_t* to, auto... events) {
        return append_command(
            "zeCommandListAppendWriteGlobalTimestamp", StepKind::work, list, {events...},
            [to](List into, auto... rest) {
                return next.zeCommandListAppendWriteGlobalTimestamp(into, to, rest...);
            },
            writes(to, sizeof *to));
    };
    table.zeCommandListAppendQueryKernelTimestamps = copy_timestamps;
    table.zeCommandListAppendLaunchKernel = [](List list, ze_kernel_handle_t kernel,
                                               const ze_group_count_t* groups, auto... events) {
        return append_launch<&Functions::zeCommandListAppendLaunchKernel>(
            "zeCommandListAppendLaunchKernel", list, kernel, groups, {events...});
    };
    table.zeCommandListAppendLaunchCooperativeKernel =
        [](List list, ze_kernel_handle_t kernel, const ze_group_count_t* groups, auto... events) {
            return append_launch<&Functions::zeCommandListAppendLaunchCooperativeKernel>(
                "zeCommandListAppendLaunchCooperativeKernel", list, kernel, groups, {events...});
        };
}

} // namespace offload::agent::level_zero
