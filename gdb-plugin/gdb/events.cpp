// The ways in which gdb calls us: commands and events.
#include "gdb-plugin/gdb/python.h"

#include <utility>

namespace offload::gdb {

namespace {

template <typename Handler> void connect(const char* event, Handler handler) {
    api().attr("events").attr(event).attr("connect")(
        py::cpp_function([handler = std::move(handler)](const py::object& data) {
            reporting_errors([&] { handler(data); });
        }));
}

Stop describe_stop(const py::object& event) {
    Stop stop{.signal = text_of(py::getattr(event, "stop_signal", py::none()))};
    for (const py::handle breakpoint : py::getattr(event, "breakpoints", py::list())) {
        if (breakpoint.attr("is_valid")().cast<bool>()) {
            stop.breakpoints.push_back(breakpoint.attr("number").cast<int>());
            stop.silent |= breakpoint.attr("visible").cast<bool>() &&
                           (breakpoint.attr("silent").cast<bool>() ||
                            text_of(breakpoint.attr("commands")).starts_with("silent\n"));
        }
    }
    return stop;
}

} // namespace

void add_command(const CommandInfo& info, std::function<void(const std::string&)> action) {
    const auto invoke = [action = std::move(action)](const py::object&, const py::object& argument,
                                                     const py::object&) {
        raising_errors([&] { action(std::string(trim(text_of(argument)))); });
    };
    const py::object type =
        subclass("Command", "invoke", invoke, py::dict(py::arg("__doc__") = info.help));
    const py::object category =
        api().attr(info.name.starts_with("info ") ? "COMMAND_STATUS" : "COMMAND_USER");
    if (info.prefix) {
        type(info.name, category, py::arg("prefix") = true);
    } else {
        type(info.name, category,
             api().attr(info.completes_locations ? "COMPLETE_LOCATION" : "COMPLETE_NONE"));
    }
}

void on_stop(std::function<void(const Stop&)> handler) {
    connect("stop", [handler = std::move(handler)](const py::object& event) {
        handler(describe_stop(event));
    });
}

void on_resume(std::function<void()> handler) {
    // gdb 13 also reports each new thread as a resumption, at a moment when memory cannot be read.
    struct State {
        bool running = false;
        bool new_thread = false;
    };
    const auto state = std::make_shared<State>();
    connect("stop", [state](const py::object&) { *state = {}; });
    connect("exited", [state](const py::object&) { *state = {}; });
    connect("new_thread", [state](const py::object&) { state->new_thread = state->running; });
    connect("cont", [state, handler = std::move(handler)](const py::object&) {
        if (!std::exchange(*state, {.running = true}).new_thread) {
            handler();
        }
    });
}

void on_process_end(std::function<void()> handler) {
    connect("exited", [handler = std::move(handler)](const py::object&) { handler(); });
}

void on_object_loaded(std::function<void(const std::string&)> handler) {
    connect("new_objfile", [handler = std::move(handler)](const py::object& event) {
        handler(text_of(event.attr("new_objfile").attr("username")));
    });
}

void on_object_freed(std::function<void(const std::string&)> handler) {
    connect("free_objfile", [handler = std::move(handler)](const py::object& event) {
        handler(text_of(event.attr("objfile").attr("username")));
    });
}

void on_breakpoint_created(std::function<void(int)> handler) {
    connect("breakpoint_created", [handler = std::move(handler)](const py::object& breakpoint) {
        if (breakpoint.attr("visible").cast<bool>()) {
            handler(breakpoint.attr("number").cast<int>());
        }
    });
}

void on_gdb_exit(std::function<void()> handler) {
    connect("gdb_exiting", [handler = std::move(handler)](const py::object&) { handler(); });
}

} // namespace offload::gdb
