#include "gdb-plugin/executor/travel/origin.h"

#include "gdb-plugin/executor/travel/reverse.h"
#include "gdb-plugin/gdb/expressions.h"
#include "server/base/files.h"

#include <fmt/core.h>

namespace offload::plugin {

namespace {

bool lies_in(const MemoryExtent& extent, uint64_t address) {
    return address - extent.address < extent.size;
}

MemoryExtent locate_value(const std::string& expression) {
    if (expression.empty()) {
        throw Error("Usage: offload origin EXPRESSION");
    }
    std::optional<gdb::Inspected> value = gdb::inspect(expression);
    if (value && value->type.is_reference) {
        value = gdb::inspect("*&(" + expression + ")");
    }
    if (!value) {
        // This throws gdb's own error.
        gdb::format_value(expression);
    }
    if (!value || !value->address || value->type.size == 0) {
        throw Error("`" + expression +
                    "` is not in memory, so nothing has written it. Name one variable or element.");
    }
    return {*value->address, value->type.size};
}

bool is_in_a_users_frame(const Agent& agent, uint64_t address) {
    return gdb::find_frame([&](const gdb::Frame& frame) {
               return is_user_line(agent, frame.pc, frame.place) &&
                      address >= gdb::read_register("sp", frame.level) &&
                      address < gdb::read_register("rbp", frame.level);
           })
        .has_value();
}

bool is_local_argument(const Agent& agent, uint64_t address) {
    const DebuggerState state = agent.state();
    uint64_t extent = state.buffers;
    for (const Parameter& parameter :
         agent.kernel(state.program, state.kernel).kernel->parameters) {
        if (parameter.kind == ParameterKind::local &&
            lies_in(gdb::read<MemoryExtent>(extent), address)) {
            return true;
        }
        extent += sizeof(MemoryExtent);
    }
    return false;
}

std::string describe_writer(const EarlierWriters::Writer& writer) {
    if (writer.launch != 0) {
        return fmt::format("launch {} (kernel {})", writer.launch, writer.name.data());
    }
    const gdb::Place place = writer.host_pc != 0 ? gdb::place_of(writer.host_pc - 1) : gdb::Place{};
    return place.line == 0 || is_library_header(place.file)
               ? std::string(writer.name.data())
               : fmt::format("{} at {}:{}", writer.name.data(),
                             Path(place.file).filename().string(), place.line);
}

std::string describe_earlier_writers(const EarlierWriters& earlier) {
    if (earlier.memory == EarlierWriters::Memory::unknown) {
        return "What wrote it is unknown: it is in no buffer or allocation that was seen being "
               "made.\n";
    }
    std::string text;
    for (size_t index = 0; index < earlier.count; ++index) {
        const EarlierWriters::Writer& writer = earlier.writers[index];
        if (index > 0) {
            text += fmt::format("If that did not write it, {} {}.\n", describe_writer(writer),
                                writer.is_certain ? "did" : "may have");
        } else if (writer.is_certain) {
            text += fmt::format("It was last written by {}.\n", describe_writer(writer));
        } else {
            text += fmt::format(
                "That memory was last written by {}, though perhaps not this element.\n",
                describe_writer(writer));
        }
    }
    if (earlier.count == 0) {
        text = earlier.has_more ? "What wrote it is unknown: that was too many transfers ago.\n"
               : earlier.host_can_write ? "No launch or transfer wrote it.\n"
                                        : "Nothing wrote it: it is uninitialised.\n";
    }
    if (earlier.host_can_write) {
        text += "The host's own code can write that memory too, which gdb-offload does not see.\n";
    }
    return text;
}

/// Where the value is from, if the launch did not write it.
std::string describe_no_write(const Agent& agent, const Timeline& timeline, uint64_t address,
                              bool is_users_variable) {
    if (lies_in(timeline.get(&TimelineState::stacks), address)) {
        return is_users_variable ? "has not been written: nothing has initialised it.\n"
                                 : "was given to the kernel, before its first line.\n";
    }
    if (is_local_argument(agent, address) || lies_in(timeline.get(&TimelineState::data), address)) {
        return "has not been written: nothing in this work-group has initialised it.\n";
    }
    const std::string earlier = describe_earlier_writers(timeline.get(&TimelineState::earlier));
    const std::string why = explain_beginning(timeline);
    return why.empty() ? "was there before this launch.\n" + earlier
                       : "was not written in the part of this launch that is kept. " + why + "\n";
}

void go_to_origin(Agent& agent, Group& group, Travel& travel, const std::string& expression) {
    using Reason = Arrival::Reason;
    Errand errand = travel.plan(Errand::Goal::origin);
    const MemoryExtent extent = errand.watches[errand.watch_count++].extent =
        locate_value(expression);
    const std::string subject = expression + " = " + gdb::format_value(expression) + " ";
    const bool is_users_variable = is_in_a_users_frame(agent, extent.address);
    const Triple focus = agent.work_item()->global_id;
    const int level = gdb::selected_level();
    const std::optional<Arrival> arrival = travel.go(errand);
    if (!arrival) {
        return;
    }
    if (arrival->reason == Reason::nothing || arrival->reason == Reason::argument) {
        gdb::print(subject + (arrival->reason == Reason::argument
                                  ? "was given to the kernel, before its first line.\n"
                                  : describe_no_write(agent, travel.timeline(), extent.address,
                                                      is_users_variable)));
        if (agent.work_item()->global_id != focus) {
            return group.move_to(focus);
        }
        if (group.present()->path ==
            travel.timeline().get(&TimelineState::errand, &Errand::present).path) {
            return gdb::select_level(level);
        }
    } else if (arrival->reason == Reason::edit) {
        gdb::print(subject + "was set by you, at this stop:\n");
    } else if (!explain_mishap(*arrival)) {
        gdb::print(
            fmt::format("{}was written by work-item {}, in the line that it is about to run:\n",
                        subject, format_id(agent.work_item()->global_id)));
    }
    travel.show_stop();
}

} // namespace

void add_origin_command(Agent& agent, Group& group, Travel& travel) {
    gdb::add_command(
        {.name = "offload origin",
         .help = "Go back to the write that gave a variable or element its value.\n"
                 "Usage: offload origin EXPRESSION\n"
                 "The write may be any work-item's. If the value is from before the "
                 "launch,\nthis names the launch or transfer that wrote it.",
         .completes = gdb::Completion::expression},
        [&](const std::string& expression) { go_to_origin(agent, group, travel, expression); });
}

} // namespace offload::plugin
