#include "gdb-plugin/guard/anchored.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace offload::plugin {

namespace {

constexpr std::string_view by_location = "-location ";

std::string expression_in(const std::string& spec) {
    return spec.starts_with(by_location) ? spec.substr(by_location.size()) : spec;
}

/// The variable that an expression such as `table->cells[3]` starts from.
std::string first_name(const std::string& expression) {
    const Strings names = split(expression, " *&()[].-+><=!,");
    return names.empty() ? "" : names.front();
}

} // namespace

void Anchored::note_created(int number) {
    const gdb::Breakpoint breakpoint = gdb::find_breakpoint(number).value_or(gdb::Breakpoint{});
    if (breakpoint.is_code() && breakpoint.spec.starts_with('*')) {
        live_.push_back({.number = number, .spec = breakpoint.spec});
    } else if (breakpoint.kind == gdb::Breakpoint::Kind::watch) {
        // Without -location, a watchpoint depends on the variable that it names, wherever that
        // variable points.
        const std::string expression = expression_in(breakpoint.spec);
        const auto extent =
            gdb::extent_of(expression == breakpoint.spec ? first_name(expression) : expression);
        if (extent) {
            live_.push_back({number, true, breakpoint.spec, *extent});
        }
    }
}

void Anchored::find_anchors() {
    const std::vector<gdb::Breakpoint> breakpoints =
        live_.empty() ? std::vector<gdb::Breakpoint>() : gdb::breakpoints();
    std::erase_if(live_, [&](Entry& entry) {
        const auto found = std::ranges::find(breakpoints, entry.number, &gdb::Breakpoint::number);
        if (found != breakpoints.end() && !entry.anchor) {
            if (!found->locations.empty()) {
                entry.extent.address = found->locations[0].address;
            }
            entry.anchor = modules_.anchor_of(entry.extent.address);
        }
        return found == breakpoints.end();
    });
}

void Anchored::set_aside(const std::function<bool(const Entry&)>& is_unloaded) {
    for (auto entry = live_.begin(); entry != live_.end();) {
        const auto current = entry++;
        if (!current->anchor || !is_unloaded(*current)) {
            continue;
        }
        current->settings = gdb::settings_of(current->number);
        current->settings.enabled |= current->suspended;
        if (current->settings.command.empty()) {
            live_.erase(current);
            continue;
        }
        gdb::delete_breakpoint(current->number);
        gdb::say(fmt::format("{} {} ({}) is set aside until its {} is loaded again.",
                             current->watch ? "watchpoint" : "breakpoint", current->number,
                             current->spec, current->anchor->jit ? "code" : "library"));
        waiting_.splice(waiting_.end(), live_, current);
    }
}

void Anchored::set_aside_watchpoints_in(const std::string& object) {
    set_aside([&](const Entry& entry) {
        return entry.watch && Modules::is_in_object(*entry.anchor, object);
    });
}

void Anchored::suspend_in_libraries() {
    for (Entry& entry : live_) {
        if (!entry.watch && entry.anchor && !entry.anchor->jit &&
            gdb::settings_of(entry.number).enabled) {
            gdb::set_enabled(entry.number, false);
            entry.suspended = true;
        }
    }
}

void Anchored::set_aside_unloaded() {
    set_aside([&](const Entry& entry) { return !modules_.is_loaded(*entry.anchor); });
    for (Entry& entry : live_) {
        if (std::exchange(entry.suspended, false)) {
            gdb::set_enabled(entry.number, true);
        }
    }
}

/// Returns the location or expression with which to create the entry again, now that its anchor is
/// at `address`.
std::optional<std::string> Anchored::place_for(const Entry& entry, uint64_t address) {
    if (!entry.watch) {
        return fmt::format("*{:#x}", address);
    }
    const std::string expression = expression_in(entry.spec);
    const bool plain = expression == entry.spec;
    if (const auto now = gdb::extent_of(plain ? first_name(expression) : expression);
        now && now->address == address) {
        return entry.spec;
    }
    // The expression depends on a frame or an address that is gone, so we can only watch the new
    // address directly.
    static const std::map<uint64_t, const char*> types{
        {1, "char"}, {2, "short"}, {4, "int"}, {8, "long"}};
    const auto type = types.find(entry.extent.size);
    if (plain) {
        return std::nullopt;
    }
    return type != types.end()
               ? fmt::format("{}*({}*){:#x}", by_location, type->second, address)
               : fmt::format("{}*(char(*)[{}]){:#x}", by_location, entry.extent.size, address);
}

void Anchored::bring_back() {
    std::erase_if(waiting_, [&](const Entry& entry) {
        const auto address = modules_.resolve(*entry.anchor);
        const auto place = address ? place_for(entry, *address) : std::nullopt;
        if (place) {
            const int number = gdb::create_breakpoint(*place, entry.settings);
            gdb::say(fmt::format("{} {} is back as number {} ({}).",
                                 entry.watch ? "watchpoint" : "breakpoint", entry.number, number,
                                 *place));
        }
        return place.has_value();
    });
    find_anchors();
}

} // namespace offload::plugin
