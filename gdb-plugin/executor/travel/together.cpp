#include "gdb-plugin/executor/travel/together.h"

#include "gdb-plugin/executor/travel/reverse.h"
#include "gdb-plugin/gdb/user_actions.h"
#include "server/base/files.h"

#include <fmt/core.h>

namespace offload::plugin {

namespace {

constexpr size_t most_ranges_listed = 8;

std::string where_item_is(const Agent& agent, const Item& item) {
    if (!item.has_frames()) {
        return item.state == ItemState::fresh ? "not started" : "finished";
    }
    const gdb::Place place = place_of_item(agent, item);
    return fmt::format("{} {}:{}", item.state == ItemState::waiting ? "waiting at" : "at",
                       Path(place.file).filename().string(), place.line);
}

std::string list_ranges(const std::vector<const Item*>& items) {
    Strings ranges;
    for (size_t first = 0, last = 0; first < items.size(); first = ++last) {
        while (last + 1 < items.size() && items[last + 1]->index == items[last]->index + 1) {
            ++last;
        }
        if (ranges.size() == most_ranges_listed) {
            ranges.emplace_back("...");
            break;
        }
        ranges.push_back(format_id(items[first]->global_id) +
                         (last > first ? "-" + format_id(items[last]->global_id) : ""));
    }
    return join(ranges, " ");
}

} // namespace

Together::Together(Agent& agent, Group& group, Travel& travel)
    : agent_(agent), group_(group), travel_(travel) {
    gdb::add_command({"offload gather",
                      "Run the rest of the work-group up to this line.\n"
                      "Usage: offload gather\n"
                      "`offload print` then shows them all. Work-items that have passed the line "
                      "go back to it."},
                     [this](const std::string& argument) {
                         if (!argument.empty()) {
                             throw Error("Usage: offload gather");
                         }
                         gather(true);
                     });
    gdb::add_prefix("set offload", "Set how offloaded kernels are debugged.");
    gdb::add_prefix("show offload", "Show how offloaded kernels are debugged.");
    gdb::add_switch(
        "offload lockstep", "whether a step moves the whole work-group",
        "While this is on, each step in a kernel is taken by all work-items that are on "
        "the line,\nand shows who has taken which branch.",
        [this](bool is_on) { set_lockstep(is_on); });
    gdb::before_command("step", [this] { before_step(std::nullopt); });
    for (const char* command : {"next", "until", "advance"}) {
        gdb::before_command(command, [this] { before_step(0); });
    }
    gdb::before_command("finish", [this] { before_step(1); });
    gdb::before_command("continue", [this] {
        if (const auto timeline = is_on_ ? Timeline::of(agent_) : std::nullopt;
            timeline && !group_.is_moving()) {
            has_run_apart_ = true;
            timeline->set(Lockstep{}, &TimelineState::lockstep);
            timeline->set_awake(false);
        }
    });
    group_.before_showing([this] { gather_if_apart(); });
}

void Together::set_lockstep(bool is_on) {
    is_on_ = is_on;
    has_run_apart_ = true;
    travel_.keep_tick_calls(is_on);
    if (const std::optional<Timeline> timeline = Timeline::of(agent_); timeline && !is_on) {
        timeline->set(Lockstep{}, &TimelineState::lockstep);
        timeline->set_awake(false);
    } else if (timeline) {
        gather_if_apart();
        prepare_step(0);
    }
}

void Together::gather(bool always_reports) {
    Errand errand = travel_.plan(Errand::Goal::gather);
    const Timeline timeline = travel_.timeline();
    const CallPath here = timeline.path_to(current_user_frame(agent_).value());
    const Tick* line = timeline.tick_before(timeline.end_of(here));
    errand.line = line != nullptr ? line->stop() : 0;
    const bool stays = timeline.is_at_tick(here);
    const std::optional<Arrival> arrival = travel_.go(errand);
    if (!arrival) {
        return;
    }
    has_run_apart_ = false;
    if (arrival->reason == Arrival::Reason::nothing) {
        gdb::say("the work-item has not run the start of this line, so the group cannot gather "
                 "there. Step first.");
    } else if (arrival->reason == Arrival::Reason::regathered) {
        gdb::print("Some work-items had passed this line, so the group has run again up to it.\n");
    }
    if (explain_mishap(*arrival) || !stays) {
        travel_.show_stop();
    }
    if (always_reports) {
        show_lines();
    }
    prepare_step(0);
}

void Together::gather_if_apart() {
    if (!is_on_ || !group_.present() || travel_.timeline().ticks().empty()) {
        return;
    }
    if (has_run_apart_ ||
        std::ranges::count(read_items(agent_), ItemState::yielded, &Item::state) == 0) {
        gather(false);
    }
}

void Together::before_step(std::optional<uint32_t> outward) {
    if (!is_on_ || gdb::thread_is_running() || !group_.present()) {
        return;
    }
    const uint32_t depth = outward ? travel_.plan(Errand::Goal::next).frame.depth - *outward : 0;
    // Gathering goes to the start of the line, so a step from its middle would repeat calls.
    if (travel_.timeline().is_at_tick(group_.present()->path) && gdb::selected_level() == 0) {
        gather_if_apart();
    }
    prepare_step(depth);
}

/// An editor's steps run no hook, so the engine is prepared for one at each stop too.
void Together::prepare_step(uint32_t depth) {
    const auto frame = is_on_ && group_.present() ? current_user_frame(agent_) : std::nullopt;
    if (frame) {
        const Timeline timeline = travel_.timeline();
        travel_.turn_tick_calls_on();
        timeline.set(Lockstep{true, true, timeline.path_to(*frame), depth},
                     &TimelineState::lockstep);
        timeline.set_awake(true);
    }
}

void Together::on_stop() {
    if (!is_on_ || !group_.present() || (travel_.is_under_way() && !travel_.has_arrived())) {
        return;
    }
    if (!group_.is_moving() && travel_.timeline().get(&TimelineState::lockstep, &Lockstep::is_on)) {
        show_lines();
    }
    prepare_step(0);
}

void Together::show_lines() const {
    const std::vector<Item> items = read_items(agent_);
    std::vector<std::pair<std::string, std::vector<const Item*>>> rows;
    for (const Item& item : items) {
        const std::string where = where_item_is(agent_, item);
        auto row = std::ranges::find(rows, where, [](const auto& each) { return each.first; });
        row = row != rows.end() ? row : rows.insert(row, {where, {}});
        row->second.push_back(&item);
    }
    for (const auto& [where, members] : rows) {
        gdb::print(fmt::format("{} {} {}: {}\n",
                               std::ranges::any_of(members, &Item::is_current) ? '*' : ' ',
                               count_of(members.size(), "work-item"), where, list_ranges(members)));
    }
}

} // namespace offload::plugin
