// For this folder only.
#pragma once

#include "gdb-plugin/gdb/gdb.h"

#include <pybind11/pybind11.h>

namespace offload::gdb {

namespace py = pybind11;

inline py::module_ api() {
    return py::module_::import("gdb");
}

/// Empty for None.
inline std::string text_of(const py::handle& object) {
    return object.is_none() ? ""
                            : py::bytes(py::str(object).attr("encode")("utf-8", "surrogateescape"));
}

/// Paths need not be UTF-8, but gdb's API takes nothing else.
inline py::object python_text(const std::string& text) {
    return py::bytes(text).attr("decode")("utf-8", "replace");
}

inline uint64_t number_of(const py::handle& value) {
    return PyLong_AsUnsignedLongLongMask(py::int_(py::reinterpret_borrow<py::object>(value)).ptr());
}

/// Turns a failure in gdb into an Error. Ctrl-C passes through.
template <typename Work> auto checked(const Work& work) {
    try {
        return work();
    } catch (py::error_already_set& error) {
        if (!error.matches(PyExc_Exception)) {
            throw;
        }
        throw Error(text_of(error.value()));
    }
}

/// For code that gdb calls: a failure becomes one line, not a traceback.
template <typename Work> void reporting_errors(const Work& work) {
    try {
        checked(work);
    } catch (const std::runtime_error& error) {
        say(std::string("internal error: ") + error.what());
    }
}

/// For code whose failure is the user's to see: gdb shows the message alone.
template <typename Work> auto raising_errors(const Work& work) {
    try {
        return checked(work);
    } catch (const Error& error) {
        PyErr_SetObject(api().attr("GdbError").ptr(), python_text(error.what()).ptr());
        throw py::error_already_set();
    }
}

template <typename Handler> void connect(const char* event, Handler handler) {
    api().attr("events").attr(event).attr("connect")(
        py::cpp_function([handler = std::move(handler)](const py::object& data) {
            reporting_errors([&] { handler(data); });
        }));
}

/// For each stop and resumption: remembers the selected thread and process.
void note_selection();
bool program_is_running();
bool is_programs_space(const py::handle& space);

/// pybind11 cannot derive from gdb's classes, so Python's `type` does.
template <typename Method>
py::object subclass(const char* base, const char* name, Method method,
                    const py::dict& members = {}) {
    const py::object type =
        py::module_::import("builtins")
            .attr("type")("GdbOffload", py::make_tuple(api().attr(base)), members);
    type.attr(name) = py::cpp_function(std::move(method), py::is_method(type));
    return type;
}

} // namespace offload::gdb
