#include "gdb-plugin/executor/values/extensions.h"

#include "gdb-plugin/executor/values/layouts.h"
#include "gdb-plugin/executor/values/logical_and.h"
#include "gdb-plugin/executor/values/methods.h"
#include "gdb-plugin/executor/values/printers.h"
#include "gdb-plugin/executor/values/work_item_ids.h"
#include "server/contracts/expression_built_ins.h"
#include "server/contracts/locations.h"

#include <algorithm>
#include <utility>

namespace offload::plugin {

namespace {

gdb::Value evaluate_built_in(const Agent& agent, const gdb::Arguments& given) {
    if (given.empty()) {
        throw Error("The first argument must be the name of a built-in function.");
    }
    const std::string name = given[0].string();
    if (name.starts_with('.') && given.size() == 2) {
        return swizzle_of(given[1], lanes_named(name.substr(1), elements_of(given[1]).size()));
    }
    std::vector<Lanes> arguments;
    std::transform(given.begin() + 1, given.end(), std::back_inserter(arguments), lanes_of);
    if (!name.starts_with("get_")) {
        return value_from(call_built_in(name, arguments));
    }
    const bool has_dimension = arguments.size() == 1 && arguments[0].values.size() == 1 &&
                               arguments[0].type.kind != Scalar::Kind::floating;
    const auto answer =
        arguments.empty() || has_dimension
            ? call_work_item_function(
                  name, has_dimension ? std::optional(given[1].integer()) : std::nullopt,
                  ids_in_focus(agent))
            : std::nullopt;
    if (!answer) {
        throw Error(name + " does not take these arguments.");
    }
    return value_from({answer->type, {static_cast<long double>(value_of(*answer))}});
}

/// gdb does not convert the argument of such a method, so two overloads take any number or vector.
std::vector<gdb::Method> passage_overloads() {
    std::vector<gdb::Method> overloads;
    const gdb::ValueType number = gdb::ValueType::of({Scalar::Kind::floating, 8});
    for (const gdb::ValueType& parameter : {number, number.array(1)}) {
        overloads.push_back(
            {{parameter},
             [](const gdb::Arguments& given) { return given[0].type(); },
             [](const gdb::Value&, const gdb::Arguments& given) { return given[0]; }});
    }
    return overloads;
}

} // namespace

void support_kernel_expressions(const Agent& agent) {
    gdb::add_variadic_function(
        std::string(expressions::function),
        "For gdb-offload's own use.\nIn a kernel, isnan(x) and other built-ins expand to this.",
        [&agent](const gdb::Arguments& given) { return evaluate_built_in(agent, given); });
    gdb::on_object_loaded([done = false](const std::string& file) mutable {
        if (Path(file).filename().string().starts_with(module_prefix) &&
            !std::exchange(done, true)) {
            repair_logical_and();
        }
    });
}

void add_sycl_types(const Agent& agent) {
    gdb::add_classes(
        {std::string(sycl_namespace), std::string(expressions::passage)},
        [&agent](const gdb::Value& value) { return print_sycl_value(agent, value); },
        [&agent](const gdb::ValueType& type, const std::string& method) {
            return type.name().starts_with(expressions::passage)
                       ? passage_overloads()
                       : find_sycl_method(agent, type, method);
        });
}

} // namespace offload::plugin
