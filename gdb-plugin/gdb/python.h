// Helpers for calling gdb's Python API. Only files in this folder may include this header.
#pragma once

#include "gdb-plugin/gdb/gdb.h"

#include <pybind11/pybind11.h>

namespace offload::gdb {

namespace py = pybind11;

inline py::module_ api() {
    return py::module_::import("gdb");
}

/// Converts an object to text, and None to the empty string.
inline std::string text_of(const py::handle& object) {
    return object.is_none() ? ""
                            : py::bytes(py::str(object).attr("encode")("utf-8", "surrogateescape"));
}

/// gdb's API takes only UTF-8, which a path need not be, so invalid bytes are replaced.
inline py::object python_text(const std::string& text) {
    return py::bytes(text).attr("decode")("utf-8", "replace");
}

inline uint64_t number_of(const py::handle& value) {
    return PyLong_AsUnsignedLongLongMask(py::int_(py::reinterpret_borrow<py::object>(value)).ptr());
}

/// Does work that uses gdb's API, and turns a failure there into an Error. Ctrl-C passes through.
template <typename Work> auto call_gdb(const Work& work) {
    try {
        return work();
    } catch (py::error_already_set& error) {
        if (!error.matches(PyExc_Exception)) {
            throw;
        }
        throw Error(text_of(error.value()));
    }
}

/// Wraps a callback, so that a failure prints one line instead of a Python traceback.
template <typename Work> void reporting_errors(const Work& work) {
    try {
        call_gdb(work);
    } catch (const std::runtime_error& error) {
        say(std::string("internal error: ") + error.what());
    }
}

/// Wraps a command or function that the user calls, so that an Error becomes an ordinary gdb error.
template <typename Work> auto raising_errors(const Work& work) {
    try {
        return call_gdb(work);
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

Frame describe_frame(const py::object& frame);

/// Remembers the selected thread and process. It is called at each stop and resumption.
void note_selection();
bool program_is_running();
bool is_program_space(const py::handle& space);

/// Makes a subclass of gdb's class `base` with one method. pybind11 cannot derive from gdb's
/// classes, so we call Python's `type`.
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
