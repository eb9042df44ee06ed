#include "gdb-plugin/executor/group/group.h"

#include "gdb-plugin/core/variables.h"
#include "gdb-plugin/gdb/expressions.h"
#include "server/base/files.h"

#include <algorithm>
#include <fmt/core.h>

namespace offload::plugin {

namespace {

Size3 group_of(const Triple& global_id, const WorkItemIds& ids) {
    Size3 group{};
    for (size_t axis = 0; axis < group.size(); ++axis) {
        group[axis] = (global_id[axis] - ids.global_offset[axis]) / ids.enqueued_local_size[axis];
    }
    return group;
}

[[noreturn]] void refuse_finished(const Triple& global_id) {
    throw Error(fmt::format("Work-item {} has finished. To see it, run again with: offload break "
                            "LOCATION item {},{},{}",
                            format_id(global_id), global_id[0], global_id[1], global_id[2]));
}

} // namespace

Group::Group(Agent& agent) : agent_(agent) {
    gdb::add_command({"info offload items", "Show where each work-item of the work-group is."},
                     [this](const std::string&) { list_items(); });
    gdb::add_command(
        {.name = "offload print",
         .help = "Print an expression in each work-item of the work-group.\nUsage: offload print "
                 "EXPRESSION\n"
                 "Work-items run one at a time, so only those at a barrier have values to show.",
         .completes = gdb::Completion::expression},
        [this](const std::string& expression) { print_across(expression); });
}

void Group::require_kernel() const {
    if (!agent_.work_item()) {
        throw Error("The program is not stopped in a kernel.");
    }
}

void Group::require_not_started(const Triple& global_id) const {
    const DebuggerState state = agent_.state();
    const WorkItemIds ids = agent_.ids();
    const uint64_t group = flatten(group_of(global_id, ids), std::to_array(ids.group_count));
    if (group < state.next_group ||
        std::count(state.early_groups.begin(), state.early_groups.begin() + state.early_group_count,
                   group) > 0) {
        refuse_finished(global_id);
    }
}

void Group::move_to(const Triple& global_id) {
    const std::vector<Item> items = read_items(agent_);
    const auto item = std::ranges::find(items, global_id, &Item::global_id);
    if (item == items.end()) {
        require_not_started(global_id);
    } else if (item->state == ItemState::finished) {
        refuse_finished(global_id);
    }
    if (!view_ && !agent_.is_kernel_code(gdb::read_register("pc"))) {
        throw Error("The work-item is inside a library function. Leave that first, with `finish`.");
    }
    if (item == items.end() || item->state == ItemState::fresh) {
        run_on_to(global_id);
    } else {
        view_.reset();
        if (item->state == ItemState::waiting) {
            view_.emplace(agent_, *item);
        } else if (!item->is_current) {
            switch_to(*item);
        }
        agent_.set_focus(item->serial);
    }
    publish(agent_.work_item());
    if (const auto frame = agent_.work_item() ? current_user_frame(agent_) : std::nullopt) {
        gdb::show_frame(frame->level);
    }
}

void Group::stop_at(uint64_t address, uint64_t serial) {
    arrival_.emplace(address, [this, serial] { return agent_.state().item == serial; });
}

void Group::switch_to(const Item& item) {
    stop_at(user_frame(agent_, item).pc, item.serial);
    Registers registers = read_registers();
    // We fake a call of the agent's `preempt` from the current instruction.
    registers.sp -= sizeof(uint64_t);
    gdb::write(registers.sp, past_trap(registers.pc));
    registers.pc = agent_.state().preempt;
    write_registers(registers);
    agent_.write_state(&DebuggerState::switch_to, item.index + 1);
    agent_.set_focus(0);
    run_quietly();
}

void Group::run_on_to(const Triple& global_id) {
    const std::optional<gdb::Frame> here = current_user_frame(agent_);
    if (!here) {
        throw Error(
            "This kernel has no debug info, so there is no line to run to. Build it with -g -O0.");
    }
    // A viewed work-item is shown inside its call of the barrier, where a trap would damage the
    // call.
    sought_address_ = view_ ? gdb::line_start(here->pc) : here->pc;
    view_.reset();
    agent_.write_state(&DebuggerState::sought, global_id);
    agent_.write_state(&DebuggerState::seeks, true);
    agent_.set_focus(0);
    run_quietly();
    agent_.write_state(&DebuggerState::seeks, false);
    const std::optional<WorkItem> now = agent_.work_item();
    if (now && now->global_id == global_id && gdb::read_register("pc") != sought_address_) {
        gdb::print(fmt::format("Work-item {} did not reach line {}, and is about to finish.\n",
                               format_id(global_id), here->place.line));
    }
}

void Group::on_sought_start() {
    const uint64_t serial = agent_.state().item;
    agent_.write_state(&DebuggerState::seeks, false);
    agent_.set_focus(serial);
    stop_at(sought_address_, serial);
}

void Group::run_quietly() {
    std::vector<int> muted;
    for (const gdb::Breakpoint& breakpoint : gdb::breakpoints()) {
        if (breakpoint.enabled) {
            gdb::set_enabled(muted.emplace_back(breakpoint.number), false);
        }
    }
    const auto restore = [&] {
        moving_ = false;
        arrival_.reset();
        std::ranges::for_each(muted, [](int number) { gdb::set_enabled(number, true); });
    };
    moving_ = true;
    try {
        gdb::execute("continue");
    } catch (const std::exception&) {
        restore();
        throw;
    }
    restore();
}

void Group::on_resume() {
    if (view_) {
        view_->rejoin();
        view_.reset();
    }
}

void Group::on_process_end() {
    if (view_) {
        view_->abandon();
        view_.reset();
    }
}

void Group::tabulate(const std::function<std::string(const Item&)>& look, bool needs_view) {
    const std::vector<Item> items = read_items(agent_);
    const Triple in_focus = agent_.work_item()->global_id;
    const int level = gdb::selected_level();
    const bool was_viewing = view_.has_value();
    view_.reset();
    Strings texts;
    for (const Item& item : items) {
        if (!item.has_frames()) {
            texts.emplace_back(item.state == ItemState::fresh ? "(not started)" : "(finished)");
            continue;
        }
        std::optional<View> view;
        if (needs_view && !item.is_current) {
            view.emplace(agent_, item);
        }
        texts.push_back(look(item));
    }
    if (was_viewing) {
        view_.emplace(agent_, *std::ranges::find(items, in_focus, &Item::global_id));
    }
    publish(agent_.work_item());
    gdb::select_level(level);

    std::string table;
    const auto is_focus = [&](size_t index) { return items[index].global_id == in_focus; };
    for (size_t first = 0, last = 0; first < items.size(); first = ++last) {
        while (last + 1 < items.size() && texts[last + 1] == texts[first] && !is_focus(first) &&
               !is_focus(last + 1)) {
            ++last;
        }
        const std::string range = format_id(items[first].global_id) +
                                  (last > first ? "-" + format_id(items[last].global_id) : "");
        table += fmt::format("{} {:24} {}\n", is_focus(first) ? '*' : ' ', range, texts[first]);
    }
    gdb::print(table);
}

void Group::list_items() {
    require_kernel();
    const WorkItemIds ids = agent_.ids();
    const DebuggerState state = agent_.state();
    const uint64_t groups = ids.group_count[0] * ids.group_count[1] * ids.group_count[2];
    const uint64_t started =
        state.next_group + std::count_if(state.early_groups.begin(),
                                         state.early_groups.begin() + state.early_group_count,
                                         [&](uint64_t group) { return group >= state.next_group; });
    gdb::print(fmt::format("Work-group {} of {}; {} finished, {} not started.\n",
                           format_id(std::to_array(ids.group_id)),
                           format_id(std::to_array(ids.group_count)),
                           count_of(started - 1, "other"), groups - started));
    tabulate(
        [this](const Item& item) {
            const bool interrupted = item.state == ItemState::yielded;
            const gdb::Place place =
                item.is_current
                    ? current_user_frame(agent_).value_or(gdb::Frame{}).place
                    : gdb::place_of(user_frame(agent_, item).pc - (interrupted ? 0 : 1));
            const char* doing = item.state == ItemState::waiting ? "waiting at the barrier at"
                                                                 : "leaving the barrier at";
            return fmt::format("{} {}:{}", item.is_current || interrupted ? "at" : doing,
                               Path(place.file).filename().string(), place.line);
        },
        false);
}

void Group::print_across(const std::string& expression) {
    require_kernel();
    if (expression.empty()) {
        throw Error("Usage: offload print EXPRESSION");
    }
    // If the expression is invalid, this throws gdb's error once instead of listing it for each
    // work-item.
    if (!gdb::inspect("sizeof(" + expression + ")")) {
        gdb::format_value(expression);
    }
    const int selected = gdb::selected_level();
    const std::string function = gdb::find_frame([&](const gdb::Frame& frame) {
                                     return frame.level == selected;
                                 })->place.function;
    tabulate(
        [&](const Item&) -> std::string {
            try {
                const auto frame = gdb::find_frame(
                    [&](const gdb::Frame& at) { return at.place.function == function; });
                if (!frame) {
                    return "(not in " + function + ")";
                }
                publish(agent_.work_item());
                gdb::select_level(frame->level);
                return gdb::format_value(expression);
            } catch (const Error& error) {
                return "(" + std::string(error.what()) + ")";
            }
        },
        true);
}

} // namespace offload::plugin
