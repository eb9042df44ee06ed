#include "gdb-plugin/guard/parked.h"

#include <algorithm>
#include <utility>

namespace offload::plugin {

namespace {

/// One of the user's breakpoints in gdb's table.
struct Rows {
    bool enabled = false;
    bool in_other_inferiors = false; ///< If so, we never disable it as a whole.
    std::vector<gdb::Trap> locations;
};

std::map<int, Rows> users_breakpoints() {
    std::map<int, Rows> all;
    for (gdb::Trap trap : gdb::traps()) {
        if (trap.number <= 0 || !(contains(trap.type, "breakpoint") || trap.type == "dprintf")) {
            continue;
        }
        Rows& rows = all[trap.number];
        rows.in_other_inferiors |= trap.in_other_inferior;
        // If a breakpoint's only location is enabled, it has no row of its own.
        if (!contains(trap.id, ".")) {
            rows.enabled = trap.enabled;
            trap.id += ".1";
            trap.location_enabled = true;
        }
        if (trap.address != 0) {
            rows.locations.push_back(trap);
        }
    }
    return all;
}

// This uses gdb's commands, because the Python API does not list a dprintf.
void switch_on(const std::string& id, bool on) {
    gdb::capture((on ? "enable " : "disable ") + id);
}

// This prefers the Python API, because the command would switch the whole breakpoint if the
// location is its only one.
void switch_on(const gdb::Trap& location, bool on) {
    if (!gdb::set_location_enabled(location.number, location.address, on)) {
        switch_on(location.id, on);
    }
}

} // namespace

void Parked::park(const std::function<bool(const gdb::Trap&)>& is_stale) {
    for (const auto& [number, rows] : users_breakpoints()) {
        if (std::ranges::none_of(rows.locations, is_stale)) {
            continue;
        }
        Entry& entry = entries_[number];
        for (const gdb::Trap& location : rows.locations) {
            if (!location.location_enabled && !entry.stale.contains(location.address)) {
                entry.disabled_by_user.insert(location.address);
            }
            if (is_stale(location)) {
                entry.stale.insert(location.address);
                switch_on(location, false);
            }
        }
        if (rows.enabled && !rows.in_other_inferiors &&
            std::ranges::all_of(rows.locations,
                                [&](const auto& at) { return entry.stale.contains(at.address); })) {
            switch_on(std::to_string(number), false);
            entry.held = true;
        }
    }
}

void Parked::restore(const std::function<bool(const gdb::Trap&)>& is_sound) {
    if (entries_.empty()) {
        return;
    }
    const std::map<int, Rows> all = users_breakpoints();
    std::erase_if(entries_, [&](const auto& entry) { return !all.contains(entry.first); });
    for (auto position = entries_.begin(); position != entries_.end();) {
        auto& [number, entry] = *position;
        const std::vector<gdb::Trap>& locations = all.at(number).locations;
        // gdb copies a location's state to the location that replaces it. So a new location may be
        // disabled because of us or because of the user.
        const bool user_disabled_a_stale_location =
            std::ranges::any_of(entry.disabled_by_user,
                                [&](uint64_t address) { return entry.stale.contains(address); });
        for (const gdb::Trap& location : locations) {
            if (is_sound(location)) {
                entry.stale.erase(location.address);
                if (!location.location_enabled &&
                    !entry.disabled_by_user.contains(location.address) &&
                    !user_disabled_a_stale_location) {
                    switch_on(location, true);
                }
            }
        }
        if (std::ranges::any_of(locations, is_sound) && std::exchange(entry.held, false)) {
            switch_on(std::to_string(number), true);
        }
        const bool done = !locations.empty() && std::ranges::all_of(locations, is_sound);
        position = done ? entries_.erase(position) : std::next(position);
    }
}

void Parked::show_enabled() {
    shown_ = true;
    for (const auto& [number, entry] : entries_) {
        if (entry.held) {
            gdb::set_enabled(number, true);
        }
    }
}

void Parked::hide_again() {
    if (!std::exchange(shown_, false) || entries_.empty()) {
        return;
    }
    for (const auto& [number, rows] : users_breakpoints()) {
        const auto found = entries_.find(number);
        if (found == entries_.end()) {
            continue;
        }
        Entry& entry = found->second;
        const bool all_stale = std::ranges::all_of(
            rows.locations, [&](const auto& at) { return entry.stale.contains(at.address); });
        if (all_stale && rows.enabled && !rows.in_other_inferiors) {
            switch_on(std::to_string(number), false);
            entry.held = true;
        } else if (!gdb::settings_of(number).command.empty()) {
            // The user saw the breakpoint enabled, so its state is now the user's choice. That does
            // not hold for a dprintf, which `show_enabled` cannot reach.
            entry.held = false;
        }
    }
}

} // namespace offload::plugin
