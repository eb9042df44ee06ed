#include "gdb-plugin/gdb/expressions.h"

#include "gdb-plugin/gdb/python.h"

#include <bit>

namespace offload::gdb {

namespace {

bool has_code(const py::object& type, const char* code) {
    return type.attr("code").equal(api().attr(code));
}

std::optional<Scalar> scalar_of(const py::object& type) {
    const auto bytes = static_cast<uint8_t>(std::min<uint64_t>(number_of(type.attr("sizeof")), 16));
    if (has_code(type, "TYPE_CODE_FLT") && bytes <= 8) {
        return Scalar{Scalar::Kind::floating, bytes};
    }
    const bool integer = has_code(type, "TYPE_CODE_INT") || has_code(type, "TYPE_CODE_CHAR") ||
                         has_code(type, "TYPE_CODE_BOOL") || has_code(type, "TYPE_CODE_ENUM");
    if (!integer || bytes > 8) {
        return std::nullopt;
    }
    return Scalar{type.attr("is_signed").cast<bool>() && !has_code(type, "TYPE_CODE_BOOL")
                      ? Scalar::Kind::signed_integer
                      : Scalar::Kind::unsigned_integer,
                  bytes};
}

Type describe_type(const py::object& given) {
    py::object type = given.attr("strip_typedefs")().attr("unqualified")();
    Type described{text_of(type),
                   number_of(type.attr("sizeof")),
                   scalar_of(type),
                   {},
                   has_code(type, "TYPE_CODE_PTR"),
                   has_code(type, "TYPE_CODE_REF") || has_code(type, "TYPE_CODE_RVALUE_REF")};
    while (has_code(type, "TYPE_CODE_ARRAY")) {
        type = type.attr("target")().attr("strip_typedefs")();
    }
    described.element = scalar_of(type);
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

std::optional<Type> find_type(const std::string& name, uint64_t address) {
    return unless_it_fails([&] {
        return describe_type(
            api().attr("lookup_type")(python_text(name), api().attr("block_for_pc")(address)));
    });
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
