#include "gdb-plugin/gdb/python.h"

#include <utility>

namespace offload::gdb {

namespace {

void connect_for_breakpoints(const char* event, std::function<void(int)> handler) {
    connect(event, [handler = std::move(handler)](const py::object& breakpoint) {
        if (breakpoint.attr("visible").cast<bool>()) {
            handler(breakpoint.attr("number").cast<int>());
        }
    });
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

void on_stop(std::function<void(const Stop&)> handler) {
    connect("stop", [handler = std::move(handler)](const py::object& event) {
        note_selection();
        handler(describe_stop(event));
    });
}

void on_resume(std::function<void()> handler) {
    // gdb 13 also reports each new thread as a resumption, at a moment when memory cannot be read.
    struct State {
        bool running = false;
        bool new_thread = false;
        bool in_call = false; ///< Later versions also report a call in an expression.
    };
    const auto state = std::make_shared<State>();
    connect("stop", [state](const py::object&) { *state = {}; });
    connect("exited", [state](const py::object&) { *state = {}; });
    connect("new_thread", [state](const py::object&) { state->new_thread = state->running; });
    connect("inferior_call", [state](const py::object& event) {
        state->in_call = py::isinstance(event, api().attr("InferiorCallPreEvent"));
    });
    connect("cont", [state, handler = std::move(handler)](const py::object&) {
        if (state->in_call || std::exchange(*state, {.running = true}).new_thread) {
            return;
        }
        note_selection();
        if (program_is_selected() || program_is_running()) {
            handler();
        }
    });
}

void on_process_end(std::function<void()> handler) {
    connect("exited", [handler = std::move(handler)](const py::object& event) {
        if (event.attr("inferior").attr("num").cast<int>() == program_inferior()) {
            handler();
        }
    });
}

void on_inferior_added(std::function<void()> handler) {
    connect("new_inferior", [handler = std::move(handler)](const py::object&) { handler(); });
}

void on_object_loaded(std::function<void(const std::string&)> handler) {
    connect("new_objfile", [handler = std::move(handler)](const py::object& event) {
        handler(text_of(event.attr("new_objfile").attr("username")));
    });
}

void on_object_freed(std::function<void(const std::string&)> handler) {
    connect("free_objfile", [handler = std::move(handler)](const py::object& event) {
        const py::object object = event.attr("objfile");
        if (inferior_count() == 1 || is_program_space(object.attr("progspace"))) {
            handler(text_of(object.attr("username")));
        }
    });
}

void on_breakpoint_created(std::function<void(int)> handler) {
    connect_for_breakpoints("breakpoint_created", std::move(handler));
}

void on_breakpoint_changed(std::function<void(int)> handler) {
    connect_for_breakpoints("breakpoint_modified", std::move(handler));
}

void on_gdb_exit(std::function<void()> handler) {
    connect("gdb_exiting", [handler = std::move(handler)](const py::object&) { handler(); });
}

} // namespace offload::gdb
