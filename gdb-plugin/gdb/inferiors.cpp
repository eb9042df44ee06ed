// Keeps track of which of gdb's inferiors is the program.
#include "gdb-plugin/gdb/python.h"

#include <algorithm>
#include <set>

namespace offload::gdb {

namespace {

struct FollowedProgram {
    int inferior = 1;
    int last_thread = 0;
    /// Processes that ran beside the program. They do not take its place when it ends.
    std::set<int> other_processes;
};

FollowedProgram& followed() {
    static FollowedProgram state;
    return state;
}

py::object find_inferior(int number) {
    for (const py::handle each : api().attr("inferiors")()) {
        if (each.attr("num").cast<int>() == number) {
            return py::reinterpret_borrow<py::object>(each);
        }
    }
    return py::none();
}

int process_in(int number) {
    const py::object found = find_inferior(number);
    return found.is_none() ? 0 : found.attr("pid").cast<int>();
}

py::tuple threads_of_program() {
    const py::object program = find_inferior(followed().inferior);
    return program.is_none() ? py::tuple() : py::tuple(program.attr("threads")());
}

} // namespace

int selected_inferior() {
    return call_gdb([] { return api().attr("selected_inferior")().attr("num").cast<int>(); });
}

int program_inferior() {
    return call_gdb([] {
        FollowedProgram& state = followed();
        const int selected = selected_inferior();
        if (selected != state.inferior && process_in(state.inferior) == 0 &&
            !state.other_processes.contains(process_id())) {
            state.inferior = selected;
        }
        return state.inferior;
    });
}

int program_process_id() {
    return call_gdb([] { return process_in(program_inferior()); });
}

bool program_is_selected() {
    return selected_inferior() == program_inferior();
}

void make_selected_the_program() {
    followed().inferior = selected_inferior();
}

size_t inferior_count() {
    return call_gdb([] { return py::len(api().attr("inferiors")()); });
}

void with_program_selected(const std::function<void()>& work) {
    if (program_is_selected()) {
        return work();
    }
    call_gdb([&] {
        const py::object original = api().attr("selected_thread")();
        py::handle chosen;
        const py::tuple threads = threads_of_program();
        for (const py::handle thread : threads) {
            if (!chosen ||
                py::tuple(thread.attr("ptid"))[1].cast<int>() == followed().last_thread) {
                chosen = thread;
            }
        }
        if (!chosen || original.is_none()) {
            return;
        }
        chosen.attr("switch")();
        try {
            work();
        } catch (...) {
            original.attr("switch")();
            throw;
        }
        original.attr("switch")();
    });
}

void note_selection() {
    if (program_is_selected()) {
        followed().last_thread = thread_id();
    } else if (const int process = process_id(); process != 0) {
        followed().other_processes.insert(process);
    }
}

bool program_is_running() {
    const py::tuple threads = threads_of_program();
    return std::any_of(threads.begin(), threads.end(), [](const py::handle& thread) {
        return thread.attr("is_running")().cast<bool>();
    });
}

bool is_program_space(const py::handle& space) {
    const py::object program = find_inferior(program_inferior());
    return !program.is_none() && space.is(py::object(program.attr("progspace")));
}

} // namespace offload::gdb
