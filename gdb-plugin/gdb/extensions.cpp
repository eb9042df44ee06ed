#include "gdb-plugin/gdb/extensions.h"

#include "gdb-plugin/gdb/wrapped.h"

#include <algorithm>

namespace offload::gdb {

namespace {

constexpr const char* extension_name = "gdb-offload";

/// Python looks `__call__` up on the class and not on the object, so each callable object needs a
/// class of its own.
template <typename Call> py::object callable_class(Call call) {
    const py::object type =
        py::module_::import("builtins").attr("type")("GdbOffload", py::tuple(), py::dict());
    type.attr("__call__") = py::cpp_function(std::move(call), py::is_method(type));
    return type;
}

py::object plain_object() {
    return py::module_::import("types").attr("SimpleNamespace")();
}

bool is_named(const py::handle& type, const Strings& prefixes) {
    const std::string tag =
        text_of(py::module_::import("gdb.types").attr("get_basic_type")(type).attr("tag"));
    return std::ranges::any_of(prefixes,
                               [&](const auto& prefix) { return tag.starts_with(prefix); });
}

Arguments wrap_arguments(const py::args& given) {
    Arguments arguments;
    for (const py::handle argument : given) {
        arguments.push_back(wrap_value(argument));
    }
    return arguments;
}

py::object make_worker(const Method& method) {
    static const py::handle type =
        callable_class([](const py::object& self, const py::args& arguments) {
            return self.attr("call")(*arguments);
        }).release();
    py::object worker = type();
    worker.attr("call") = py::cpp_function([method](const py::object& self, const py::args& given) {
        return raising_errors([&] {
            return method.call(wrap_value(self.attr("dereference")()), wrap_arguments(given))
                .wrapped()
                .object;
        });
    });
    worker.attr("get_result_type") =
        py::cpp_function([result = method.result](const py::object&, const py::args& given) {
            return raising_errors([&] { return result(wrap_arguments(given)).wrapped().object; });
        });
    py::list parameters;
    for (const ValueType& parameter : method.parameters) {
        parameters.append(parameter.wrapped().object);
    }
    worker.attr("get_arg_types") = py::cpp_function([parameters] { return parameters; });
    return worker;
}

py::object make_printer(const Printed& printed) {
    py::object printer = plain_object();
    printer.attr("to_string") = py::cpp_function([heading = printed.heading]() -> py::object {
        return heading.empty() ? py::none() : python_text(heading);
    });
    if (printed.count > 0) {
        const py::object child = py::cpp_function([element = printed.element](uint64_t index) {
            return py::make_tuple("[" + std::to_string(index) + "]",
                                  raising_errors([&] { return element(index).wrapped().object; }));
        });
        printer.attr("children") = py::cpp_function([child, count = printed.count] {
            const py::module_ builtins = py::module_::import("builtins");
            return builtins.attr("map")(child, builtins.attr("range")(count));
        });
        printer.attr("display_hint") = py::cpp_function([] { return "array"; });
    }
    return printer;
}

} // namespace

void add_classes(const Strings& prefixes, std::function<std::optional<Printed>(const Value&)> print,
                 std::function<std::vector<Method>(const ValueType&, const std::string&)> find) {
    const py::object space = api().attr("current_progspace")();
    for (const py::handle printer : space.attr("pretty_printers")) {
        if (text_of(py::getattr(printer, "name", py::none())) == extension_name) {
            return;
        }
    }
    const py::object printers = callable_class(
        [prefixes, print = std::move(print)](const py::object&, const py::object& value) {
            try {
                return call_gdb([&]() -> py::object {
                    const auto printed = is_named(value.attr("type"), prefixes)
                                             ? print(wrap_value(value))
                                             : std::nullopt;
                    return printed ? make_printer(*printed) : py::none();
                });
            } catch (const Error& error) {
                // The variable may not have been initialised yet.
                return make_printer({"<" + std::string(error.what()) + ">"});
            }
        })();
    const py::object methods = plain_object();
    methods.attr("methods") = py::none();
    methods.attr("match") = py::cpp_function(
        [prefixes, find = std::move(find)](const py::object& type, const std::string& name) {
            py::list workers;
            reporting_errors([&] {
                for (const Method& overload : is_named(type, prefixes) ? find(wrap_type(type), name)
                                                                       : std::vector<Method>()) {
                    workers.append(make_worker(overload));
                }
            });
            return workers;
        });
    for (const auto& [list, object] :
         {std::pair{"pretty_printers", printers}, {"xmethods", methods}}) {
        object.attr("name") = extension_name;
        object.attr("enabled") = true;
        space.attr(list).attr("append")(object);
    }
}

void add_variadic_function(const std::string& name, const std::string& help,
                           std::function<Value(const Arguments&)> call) {
    const auto invoke = [call = std::move(call)](const py::object&, const py::args& given) {
        return raising_errors([&] { return call(wrap_arguments(given)).wrapped().object; });
    };
    subclass("Function", "invoke", invoke, py::dict(py::arg("__doc__") = help))(name);
}

uint64_t major_version() {
    // Fedora puts its name before the number.
    for (const std::string& word : split(text_of(api().attr("VERSION")), " .")) {
        if (const std::optional<uint64_t> number = parse_number(word)) {
            return *number;
        }
    }
    return 0;
}

std::string setting(const std::string& name) {
    return call_gdb([&]() -> std::string {
        const py::object value = api().attr("parameter")(name);
        if (py::isinstance<py::bool_>(value)) {
            return value.cast<bool>() ? "on" : "off";
        }
        return value.is_none() ? "auto" : text_of(value);
    });
}

} // namespace offload::gdb
