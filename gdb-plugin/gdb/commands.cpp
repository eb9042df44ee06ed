#include "gdb-plugin/gdb/python.h"

#include <algorithm>
#include <map>
#include <utility>

namespace offload::gdb {

namespace {

std::map<std::string, std::function<bool(const std::string&)>>& interceptors() {
    static std::map<std::string, std::function<bool(const std::string&)>> all;
    return all;
}

void add_to_command_hook(const std::string& hook, std::function<void()> action) {
    static std::multimap<std::string, std::function<void()>> actions;
    const std::string dispatcher = "maintenance offload-hook";
    if (actions.empty()) {
        add_command({dispatcher, "For gdb-offload's own use."}, [](const std::string& name) {
            const auto [first, last] = actions.equal_range(name);
            std::for_each(first, last, [](const auto& entry) { entry.second(); });
        });
    }
    if (!actions.contains(hook)) {
        execute("define " + hook + "\n" + dispatcher + " " + hook + "\nend");
    }
    actions.emplace(hook, std::move(action));
}

} // namespace

void add_command(const CommandInfo& info, std::function<void(const std::string&)> action) {
    const auto invoke = [name = info.name, action = std::move(action)](
                            const py::object&, const py::object& given, const py::object&) {
        raising_errors([&] {
            const std::string argument(trim(text_of(given)));
            if (const auto interceptor = interceptors().find(name);
                interceptor == interceptors().end() || !interceptor->second(argument)) {
                action(argument);
            }
        });
    };
    const py::object type =
        subclass("Command", "invoke", invoke, py::dict(py::arg("__doc__") = info.help));
    const py::object category =
        api().attr(info.name.starts_with("info ") ? "COMMAND_STATUS" : "COMMAND_USER");
    if (info.prefix) {
        type(info.name, category, py::arg("prefix") = true);
    } else if (info.candidates) {
        type.attr("complete") = py::cpp_function(
            [candidates = info.candidates](const py::object&, const py::object&,
                                           const py::object& word) {
                py::list matches;
                for (const std::string& candidate : candidates()) {
                    if (candidate.starts_with(text_of(word))) {
                        matches.append(python_text(candidate));
                    }
                }
                return matches;
            },
            py::is_method(type));
        type(info.name, category);
    } else {
        constexpr std::array completers{"COMPLETE_NONE", "COMPLETE_LOCATION", "COMPLETE_EXPRESSION",
                                        "COMPLETE_FILENAME"};
        type(info.name, category, api().attr(completers.at(static_cast<size_t>(info.completes))));
    }
}

void quietly(const std::function<void()>& work) {
    // gdb can capture only the output of a command, so the work runs inside a command of ours.
    static const std::function<void()>* current = nullptr;
    static bool registered = false;
    const std::string name = "maintenance offload-quietly";
    if (!std::exchange(registered, true)) {
        add_command({name, "For gdb-offload's own use."}, [](const std::string&) {
            if (const auto* pending = std::exchange(current, nullptr)) {
                (*pending)();
            }
        });
    }
    current = &work;
    capture(name);
}

void add_prefix(const std::string& name, const std::string& help) {
    add_command({.name = name, .help = help, .prefix = true}, [name](const std::string& argument) {
        if (!argument.empty()) {
            throw Error("Undefined " + name + " command: \"" + argument + "\". Try \"help " + name +
                        "\".");
        }
        execute("help " + name);
    });
}

void intercept_command(const std::string& name, std::function<bool(const std::string&)> action) {
    interceptors()[name] = std::move(action);
}

void before_command(const std::string& name, std::function<void()> action) {
    add_to_command_hook("hook-" + name, std::move(action));
}

void after_command(const std::string& name, std::function<void()> action) {
    add_to_command_hook("hookpost-" + name, std::move(action));
}

void run_later(std::function<void()> action) {
    api().attr("post_event")(
        py::cpp_function([action = std::move(action)] { reporting_errors(action); }));
}

void add_function(const std::string& name, const std::string& help,
                  std::function<uint64_t()> value) {
    const auto invoke = [value = std::move(value)](const py::object&) {
        return raising_errors(value);
    };
    subclass("Function", "invoke", invoke, py::dict(py::arg("__doc__") = help))(name);
}

} // namespace offload::gdb
