#include "gdb-plugin/gdb/user_actions.h"

#include "gdb-plugin/gdb/python.h"

namespace offload::gdb {

void on_memory_changed(std::function<void(const Extent&)> handler) {
    connect("memory_changed", [handler = std::move(handler)](const py::object& event) {
        if (!is_writing_memory) {
            handler({number_of(event.attr("address")), number_of(event.attr("length"))});
        }
    });
}

void on_function_call(std::function<void(bool)> handler) {
    connect("inferior_call", [handler = std::move(handler)](const py::object& event) {
        handler(py::isinstance(event, api().attr("InferiorCallPreEvent")));
    });
}

void on_prompt(std::function<void()> handler) {
    api()
        .attr("events")
        .attr("before_prompt")
        .attr("connect")(
            py::cpp_function([handler = std::move(handler)] { reporting_errors(handler); }));
}

void add_switch(const std::string& name, const std::string& what, const std::string& help,
                std::function<void(bool)> on_change) {
    const auto changed = [on_change = std::move(on_change)](const py::object& self) {
        raising_errors([&] { on_change(self.attr("value").cast<bool>()); });
        return py::str();
    };
    const py::dict texts(py::arg("__doc__") = help, py::arg("set_doc") = "Set " + what + ".",
                         py::arg("show_doc") = "Show " + what + ".");
    subclass("Parameter", "get_set_string", changed, texts)(name, api().attr("COMMAND_RUNNING"),
                                                            api().attr("PARAM_BOOLEAN"));
}

std::function<std::string()> follow_value(const std::string& expression) {
    const py::object address = call_gdb([&]() -> py::object {
        return api().attr("parse_and_eval")(python_text(expression)).attr("address");
    });
    return [address] { return call_gdb([&] { return text_of(address.attr("dereference")()); }); };
}

} // namespace offload::gdb
