#include "gdb-plugin/gdb/expressions.h"

#include "gdb-plugin/gdb/wrapped.h"

#include <bit>

namespace offload::gdb {

namespace {

Type describe_type(const py::object& given) {
    using Kind = ValueType::Kind;
    ValueType type = wrap_type(given);
    Type described{type.name(),
                   type.size(),
                   type.scalar(),
                   {},
                   type.kind() == Kind::pointer,
                   type.kind() == Kind::reference};
    while (type.kind() == Kind::array) {
        type = type.target();
    }
    described.element = type.scalar();
    return described;
}

template <typename Work> auto unless_it_fails(Work work) -> std::optional<decltype(work())> {
    try {
        return call_gdb(work);
    } catch (const Error&) {
        return std::nullopt;
    }
}

} // namespace

std::optional<Inspected> inspect(const std::string& expression) {
    return unless_it_fails([&] {
        const py::object value = api().attr("parse_and_eval")(python_text(expression));
        Inspected found{describe_type(value.attr("type"))};
        if (const py::object address = value.attr("address"); !address.is_none()) {
            found.address = number_of(address);
        }
        if (found.type.scalar && found.type.scalar->kind == Scalar::Kind::floating) {
            found.bits = std::bit_cast<uint64_t>(py::float_(value).cast<double>());
        } else if (found.type.scalar || found.type.is_pointer) {
            found.bits = number_of(value);
        }
        return found;
    });
}

std::string format_value(const std::string& expression) {
    return call_gdb([&] { return text_of(api().attr("parse_and_eval")(python_text(expression))); });
}

bool is_variable(const std::string& name) {
    return unless_it_fails([&] {
               const py::object symbol =
                   py::tuple(api().attr("lookup_symbol")(python_text(name)))[0];
               // A variable with no line only stands for a member of `*this`.
               return !symbol.is_none() && ((symbol.attr("is_variable").cast<bool>() &&
                                             symbol.attr("line").cast<int>() != 0) ||
                                            symbol.attr("is_argument").cast<bool>());
           })
        .value_or(false);
}

void write_register(const std::string& name, uint64_t value) {
    select_level(0);
    call_gdb([&] { api().attr("parse_and_eval")("$" + name + " = " + std::to_string(value)); });
}

void select_level(int level) {
    call_gdb([&] {
        py::object frame = api().attr("newest_frame")();
        for (int at = 0; at < level; ++at) {
            frame = frame.attr("older")();
        }
        frame.attr("select")();
    });
}

} // namespace offload::gdb
