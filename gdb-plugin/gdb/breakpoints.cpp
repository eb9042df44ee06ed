#include "gdb-plugin/gdb/breakpoints.h"

#include "gdb-plugin/gdb/python.h"

#include <algorithm>
#include <map>
#include <utility>

namespace offload::gdb {

namespace {

Breakpoint::Kind kind_of(const py::handle& breakpoint) {
    const auto is = [&](const char* name) {
        return breakpoint.attr("type").equal(api().attr(name));
    };
    if (is("BP_BREAKPOINT")) {
        return Breakpoint::Kind::code;
    }
    if (is("BP_HARDWARE_BREAKPOINT")) {
        return Breakpoint::Kind::hardware_code;
    }
    const bool watch = is("BP_WATCHPOINT") || is("BP_HARDWARE_WATCHPOINT") ||
                       is("BP_READ_WATCHPOINT") || is("BP_ACCESS_WATCHPOINT");
    return watch ? Breakpoint::Kind::watch : Breakpoint::Kind::other;
}

bool is_in_inferior(const py::handle& location, int inferior) {
    return location.attr("thread_groups").contains(inferior);
}

bool is_in_program(const py::handle& location) {
    return is_in_inferior(location, program_inferior());
}

Location describe_location(const py::handle& location) {
    const py::object source = location.attr("source");
    return {number_of(location.attr("address")),
            location.attr("enabled").cast<bool>(),
            {text_of(location.attr("function")),
             source.is_none() ? "" : text_of(location.attr("fullname")),
             source.is_none() ? 0 : py::tuple(source)[1].cast<int>()}};
}

Breakpoint describe_breakpoint(const py::handle& object) {
    Breakpoint breakpoint{.number = object.attr("number").cast<int>(),
                          .kind = kind_of(object),
                          .condition = text_of(object.attr("condition")),
                          .enabled = object.attr("enabled").cast<bool>(),
                          .scripted = py::hasattr(object, "stop"),
                          .hits = object.attr("hit_count").cast<int>()};
    breakpoint.ignore_count = object.attr("ignore_count").cast<int>();
    breakpoint.thread = object.attr("thread").is_none() ? 0 : object.attr("thread").cast<int>();
    breakpoint.spec = trim(text_of(object.attr(breakpoint.is_code() ? "location" : "expression")));
    if (breakpoint.is_code()) {
        for (const py::handle location : object.attr("locations")) {
            if (is_in_program(location)) {
                breakpoint.locations.push_back(describe_location(location));
            } else {
                breakpoint.in_other_inferiors = true;
            }
        }
    }
    return breakpoint;
}

template <typename Action> void with_breakpoint(int number, Action action) {
    // gdb can only list all breakpoints, and searching that list for each of hundreds is slow. The
    // map is never destroyed, since Python has ended by then.
    static auto& listed = *new std::map<int, py::object>;
    call_gdb([&] {
        const auto is_listed = [&] {
            const auto found = listed.find(number);
            return found != listed.end() && found->second.attr("is_valid")().cast<bool>();
        };
        if (!is_listed()) {
            listed.clear();
            for (const py::handle object : api().attr("breakpoints")()) {
                listed[object.attr("number").cast<int>()] =
                    py::reinterpret_borrow<py::object>(object);
            }
        }
        if (const auto found = listed.find(number); found != listed.end()) {
            action(py::object(found->second));
        }
    });
}

template <typename... Where>
py::object make_hook(std::function<bool()> action, const Where&... where) {
    return call_gdb([&] {
        const py::object type =
            subclass("Breakpoint", "stop", [action = std::move(action)](const py::object&) {
                bool stop = false;
                reporting_errors([&] { stop = action(); });
                return stop;
            });
        py::object hook = type(where..., py::arg("internal") = true);
        hook.attr("silent") = true;
        return hook;
    });
}

/// gdb gives a breakpoint on an address a location in every inferior, whatever code is there, and
/// only from version 15 can it be told not to. So we disable each stray location as it appears.
void keep_in_inferior(const py::object& hook, int inferior) {
    static constexpr const char* owner = "offload_inferior";
    static const auto disable_strays = [](const py::object& breakpoint) {
        if (!py::hasattr(breakpoint, owner)) {
            return;
        }
        for (const py::handle location : breakpoint.attr("locations")) {
            // gdb copies a location's state to new locations in a function of the same name, so the
            // one that we want may have been disabled too.
            const bool wanted = is_in_inferior(location, breakpoint.attr(owner).cast<int>());
            if (location.attr("enabled").cast<bool>() != wanted) {
                location.attr("enabled") = wanted;
            }
        }
    };
    static bool connected = false;
    if (!std::exchange(connected, true)) {
        connect("breakpoint_modified", disable_strays);
    }
    call_gdb([&] {
        hook.attr(owner) = inferior;
        disable_strays(hook);
    });
}

/// A row that has a location ends in "inf 1" or "inf 1, 2", perhaps followed by a thread.
bool row_is_in_inferior(const std::string& row, int inferior) {
    const std::string_view label = " inf ";
    const size_t list = row.rfind(label);
    if (list == std::string::npos) {
        return true;
    }
    const std::string rest = row.substr(list + label.size());
    const Strings numbers = split(rest.substr(0, rest.find_first_not_of("0123456789, ")), ", ");
    return numbers.empty() || contains(numbers, std::to_string(inferior));
}

} // namespace

std::optional<Breakpoint> find_breakpoint(int number) {
    std::optional<Breakpoint> found;
    with_breakpoint(number, [&](const py::handle& object) { found = describe_breakpoint(object); });
    return found;
}

std::vector<Breakpoint> breakpoints() {
    return call_gdb([] {
        std::vector<Breakpoint> all;
        for (const py::handle object : api().attr("breakpoints")()) {
            if (object.attr("visible").cast<bool>()) {
                all.push_back(describe_breakpoint(object));
            }
        }
        return all;
    });
}

bool resolves(const std::string& location) {
    try {
        return call_gdb([&] {
            return !py::tuple(api().attr("decode_line")(python_text(location)))[1].is_none();
        });
    } catch (const Error&) {
        return false;
    }
}

std::vector<uint64_t> addresses_of(const std::string& file, int line) {
    return call_gdb([&] {
        // With an explicit location, gdb gives no special meaning to any character of the path.
        const py::object temporary =
            api().attr("Breakpoint")(py::arg("source") = python_text(file), py::arg("line") = line,
                                     py::arg("internal") = true);
        std::vector<uint64_t> addresses;
        for (const py::handle location : temporary.attr("locations")) {
            if (is_in_program(location)) {
                addresses.push_back(number_of(location.attr("address")));
            }
        }
        temporary.attr("delete")();
        return addresses;
    });
}

int break_if(const std::string& function, std::function<bool(int)> stops) {
    return call_gdb([&] {
        const py::object type =
            subclass("Breakpoint", "stop", [stops = std::move(stops)](const py::object& self) {
                bool stop = false;
                reporting_errors([&] { stop = stops(self.attr("number").cast<int>()); });
                return stop;
            });
        py::object breakpoint;
        quietly([&] { breakpoint = type(function); });
        breakpoint.attr("silent") = true;
        return breakpoint.attr("number").cast<int>();
    });
}

void set_enabled(int number, bool enabled) {
    with_breakpoint(number, [&](const py::handle& object) { object.attr("enabled") = enabled; });
}

bool set_location_enabled(int number, uint64_t address, bool enabled) {
    bool known = false;
    with_breakpoint(number, [&](const py::handle& object) {
        known = true;
        for (const py::handle location : object.attr("locations")) {
            if (number_of(location.attr("address")) == address && is_in_program(location)) {
                location.attr("enabled") = enabled;
            }
        }
    });
    return known;
}

Settings settings_of(int number) {
    Settings settings;
    with_breakpoint(number, [&](const py::handle& object) {
        settings = {object.attr("temporary").cast<bool>() ? "t" : "",
                    text_of(object.attr("condition")),
                    text_of(object.attr("commands")),
                    object.attr("ignore_count").cast<int>(),
                    object.attr("thread").is_none() ? 0 : object.attr("thread").cast<int>(),
                    object.attr("silent").cast<bool>(),
                    object.attr("enabled").cast<bool>()};
        for (const auto& [type, command] : {std::pair{"BP_BREAKPOINT", "break"},
                                            {"BP_HARDWARE_BREAKPOINT", "hbreak"},
                                            {"BP_WATCHPOINT", "watch"},
                                            {"BP_HARDWARE_WATCHPOINT", "watch"},
                                            {"BP_READ_WATCHPOINT", "rwatch"},
                                            {"BP_ACCESS_WATCHPOINT", "awatch"}}) {
            settings.command += object.attr("type").equal(api().attr(type)) ? command : "";
        }
    });
    return settings;
}

int create_breakpoint(const std::string& place, const Settings& settings) {
    capture(settings.command + " " + place);
    const auto number = static_cast<int>(number_of(api().attr("convenience_variable")("bpnum")));
    if (!settings.condition.empty()) {
        capture("condition -force " + std::to_string(number) + " " + settings.condition);
    }
    with_breakpoint(number, [&](const py::handle& object) {
        if (!settings.commands.empty()) {
            object.attr("commands") = python_text(settings.commands);
        }
        if (settings.thread != 0) {
            object.attr("thread") = settings.thread;
        }
        if (settings.ignore_count != 0) {
            object.attr("ignore_count") = settings.ignore_count;
        }
        object.attr("silent") = settings.silent;
        object.attr("enabled") = settings.enabled;
    });
    return number;
}

int break_at(const std::string& location, bool temporary, int thread) {
    return call_gdb([&] {
        const py::object object =
            api().attr("Breakpoint")(python_text(location), py::arg("temporary") = temporary);
        if (thread != 0) {
            object.attr("thread") = thread;
        }
        return object.attr("number").cast<int>();
    });
}

bool confine_to_thread(int number, bool confined) {
    bool changed = false;
    with_breakpoint(number, [&](const py::handle& object) {
        changed = object.attr("thread").is_none() == confined;
        if (changed) {
            object.attr("thread") =
                confined ? py::object(api().attr("selected_thread")().attr("global_num"))
                         : py::none();
        }
    });
    return changed;
}

void delete_breakpoint(int number) {
    with_breakpoint(number, [](const py::handle& object) { object.attr("delete")(); });
}

std::vector<Trap> traps() {
    // A breakpoint's row reads "3  step resume  dstp y  0x1234 ...". Rows for its locations may
    // follow, which read "3.1  y  0x1234 ...".
    static const Strings dispositions{"keep", "del", "dstp", "dis"};
    std::vector<Trap> all;
    Trap owner;
    const int program = program_inferior();
    for (const std::string& line : split(capture("maint info breakpoints"), "\n")) {
        const Strings words = split(line);
        if (words.size() < 3 || !contains("-0123456789", line.substr(0, 1))) {
            continue;
        }
        auto word = words.begin() + 1;
        const bool is_location = contains(words[0], ".");
        if (!is_location) {
            word = std::ranges::find_first_of(words, dispositions);
            if (word == words.end() || word + 1 == words.end()) {
                continue;
            }
            owner = {std::stoi(words[0]), join({words.begin() + 1, word}, " "), word[1] == "y"};
            // This outlasts a deleted watchpoint until the next stop, and has no more effect.
            if (owner.type == "watchpoint scope" && *word == "dstp") {
                owner.type = "deleted watchpoint's scope";
            }
            ++word;
        }
        const auto address = word + 1 < words.end() ? parse_number(word[1], 16) : std::nullopt;
        Trap trap = owner;
        trap.id = words[0];
        trap.location_enabled = word->starts_with('y');
        trap.enabled &= trap.location_enabled;
        trap.in_other_inferior = !row_is_in_inferior(line, program);
        if (address && word[1].starts_with("0x") && !trap.in_other_inferior) {
            trap.address = *address;
        }
        if (trap.number > 0 || !trap.in_other_inferior) {
            all.push_back(trap);
        }
    }
    return all;
}

struct Hook::Object {
    py::object breakpoint;
};

Hook::Hook(const std::string& function, std::function<bool()> action)
    : object_(std::make_unique<Object>(make_hook(std::move(action), py::arg("function") = function,
                                                 py::arg("qualified") = true))) {}

Hook::Hook(uint64_t address, std::function<bool()> action) {
    const int inferior = selected_inferior();
    // The child of a vfork shares its parent's memory, so it hits the parent's breakpoints too.
    const auto own_action = [inferior, action = std::move(action)] {
        return selected_inferior() == inferior && action();
    };
    object_ = std::make_unique<Object>(make_hook(own_action, "*" + std::to_string(address)));
    keep_in_inferior(object_->breakpoint, inferior);
}

Hook::~Hook() {
    try {
        if (object_->breakpoint.attr("is_valid")().cast<bool>()) {
            object_->breakpoint.attr("delete")();
        }
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): gdb has dropped it itself.
    }
}

void Hook::disable() {
    call_gdb([&] { object_->breakpoint.attr("enabled") = false; });
}

int Hook::number() const {
    return call_gdb([&] { return object_->breakpoint.attr("number").cast<int>(); });
}

} // namespace offload::gdb
