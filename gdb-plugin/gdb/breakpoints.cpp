#include "gdb-plugin/gdb/breakpoints.h"

#include "gdb-plugin/gdb/python.h"

#include <algorithm>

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
    breakpoint.spec = trim(text_of(object.attr(breakpoint.is_code() ? "location" : "expression")));
    if (breakpoint.is_code()) {
        for (const py::handle location : object.attr("locations")) {
            breakpoint.locations.push_back(describe_location(location));
        }
    }
    return breakpoint;
}

template <typename Action> void with_breakpoint(int number, Action action) {
    checked([&] {
        for (const py::handle object : api().attr("breakpoints")()) {
            if (object.attr("number").cast<int>() == number) {
                action(object);
            }
        }
    });
}

template <typename... Where>
py::object make_hook(std::function<bool()> action, const Where&... where) {
    return checked([&] {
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

} // namespace

std::optional<Breakpoint> find_breakpoint(int number) {
    std::optional<Breakpoint> found;
    with_breakpoint(number, [&](const py::handle& object) { found = describe_breakpoint(object); });
    return found;
}

std::vector<Breakpoint> breakpoints() {
    return checked([] {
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
        return checked([&] {
            return !py::tuple(api().attr("decode_line")(python_text(location)))[1].is_none();
        });
    } catch (const Error&) {
        return false;
    }
}

std::vector<uint64_t> addresses_of(const std::string& file, int line) {
    return checked([&] {
        // An explicit location, so that no character of the path means anything.
        const py::object probe =
            api().attr("Breakpoint")(py::arg("source") = python_text(file), py::arg("line") = line,
                                     py::arg("internal") = true);
        std::vector<uint64_t> addresses;
        for (const py::handle location : probe.attr("locations")) {
            addresses.push_back(number_of(location.attr("address")));
        }
        probe.attr("delete")();
        return addresses;
    });
}

int break_if(const std::string& function, std::function<bool(int)> stops) {
    return checked([&] {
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
            if (number_of(location.attr("address")) == address) {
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
    return checked([&] {
        const py::object object =
            api().attr("Breakpoint")(python_text(location), py::arg("temporary") = temporary);
        if (thread != 0) {
            object.attr("thread") = thread;
        }
        return object.attr("number").cast<int>();
    });
}

bool confine(int number, bool confined) {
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
    // "3  step resume  dstp y  0x1234 ...", or "3.1  y  0x1234 ..." for a location of the row
    // above.
    static const Strings dispositions{"keep", "del", "dstp", "dis"};
    std::vector<Trap> all;
    Trap owner;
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
            ++word;
        }
        const auto address = word + 1 < words.end() ? parse_number(word[1], 16) : std::nullopt;
        Trap trap = owner;
        trap.id = words[0];
        trap.location_enabled = word->starts_with('y');
        trap.enabled &= trap.location_enabled;
        trap.address = address && word[1].starts_with("0x") ? *address : 0;
        all.push_back(trap);
    }
    return all;
}

struct Hook::Object {
    py::object breakpoint;
};

Hook::Hook(const std::string& function, std::function<bool()> action)
    : object_(std::make_unique<Object>(make_hook(std::move(action), py::arg("function") = function,
                                                 py::arg("qualified") = true))) {}

Hook::Hook(uint64_t address, std::function<bool()> action)
    : object_(
          std::make_unique<Object>(make_hook(std::move(action), "*" + std::to_string(address)))) {}

Hook::~Hook() {
    try {
        if (object_->breakpoint.attr("is_valid")().cast<bool>()) {
            object_->breakpoint.attr("delete")();
        }
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): gdb has dropped it itself.
    }
}

void Hook::disable() {
    checked([&] { object_->breakpoint.attr("enabled") = false; });
}

int Hook::number() const {
    return checked([&] { return object_->breakpoint.attr("number").cast<int>(); });
}

} // namespace offload::gdb
