#include "gdb-plugin/gdb/values.h"

#include "gdb-plugin/gdb/python.h"

namespace offload::gdb {

namespace {

std::string class_name(const py::object& type) {
    return text_of(py::module_::import("gdb.types").attr("get_basic_type")(type).attr("tag"));
}

/// Python looks `__call__` up on the class and not on the object, so each callable object needs a
/// class of its own.
template <typename Call> py::object callable_object(Call call) {
    const py::object type =
        py::module_::import("builtins").attr("type")("GdbOffload", py::tuple(), py::dict());
    type.attr("__call__") = py::cpp_function(std::move(call), py::is_method(type));
    return type();
}

py::object make_worker(const Method& method) {
    const py::object word = api().attr("lookup_type")("unsigned long");
    const py::object result = method.returns_bool ? api().attr("lookup_type")("bool") : word;
    py::object worker = callable_object([=](const py::object&, const py::object& self,
                                            const py::args& arguments) {
        const uint64_t value = raising_errors([&] {
            return method.call(number_of(self), arguments.empty() ? 0 : number_of(arguments[0]));
        });
        return py::object(api().attr("Value")(value).attr("cast")(result));
    });
    const py::object parameter =
        method.takes_argument ? api().attr("lookup_type")("int") : py::object(py::none());
    worker.attr("get_arg_types") = py::cpp_function([=] { return py::object(parameter); });
    worker.attr("get_result_type") =
        py::cpp_function([=](const py::args&) { return py::object(result); });
    return worker;
}

} // namespace

void add_printer(const std::string& name,
                 std::function<std::optional<std::string>(const std::string&)> describe) {
    const py::object lookup = callable_object(
        [describe = std::move(describe)](const py::object&, const py::object& value) {
            py::object printer = py::none();
            reporting_errors([&] {
                if (const auto text = describe(class_name(value.attr("type")))) {
                    printer = py::module_::import("types").attr("SimpleNamespace")(
                        py::arg("to_string") = py::cpp_function([text] { return *text; }));
                }
            });
            return printer;
        });
    lookup.attr("name") = name;
    lookup.attr("enabled") = true;
    api().attr("pretty_printers").attr("append")(lookup);
}

void add_methods(const std::string& name,
                 std::function<std::vector<Method>(const std::string&, const std::string&)> find) {
    const py::object match = py::cpp_function(
        [find = std::move(find)](const py::object& type, const std::string& method) {
            py::list workers;
            reporting_errors([&] {
                for (const Method& overload : find(class_name(type), method)) {
                    workers.append(make_worker(overload));
                }
            });
            return workers;
        });
    api()
        .attr("xmethods")
        .attr("append")(py::module_::import("types").attr("SimpleNamespace")(
            py::arg("name") = name, py::arg("enabled") = true, py::arg("methods") = py::none(),
            py::arg("match") = match));
}

} // namespace offload::gdb
