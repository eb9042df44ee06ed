#include "gdb-plugin/gdb/wrapped.h"

namespace offload::gdb {

namespace {

bool is_coded(const py::handle& type, const char* code) {
    return type.attr("code").equal(api().attr(code));
}

bool is_any_reference(const py::handle& type) {
    return is_coded(type, "TYPE_CODE_REF") || is_coded(type, "TYPE_CODE_RVALUE_REF");
}

template <typename Work> auto if_gdb_can(Work work) -> std::optional<decltype(work())> {
    try {
        return call_gdb(work);
    } catch (const Error&) {
        return std::nullopt;
    }
}

py::object integer_type(uint64_t bytes, bool is_signed) {
    return api().attr("selected_inferior")().attr("architecture")().attr("integer_type")(8 * bytes,
                                                                                         is_signed);
}

} // namespace

ValueType wrap_type(const py::handle& type) {
    return ValueType(
        std::make_shared<Wrapped>(Wrapped{type.attr("strip_typedefs")().attr("unqualified")()}));
}

Value wrap_value(const py::handle& value) {
    const bool refers = is_any_reference(value.attr("type").attr("strip_typedefs")());
    return Value(std::make_shared<Wrapped>(Wrapped{
        refers ? value.attr("referenced_value")() : py::reinterpret_borrow<py::object>(value)}));
}

ValueType ValueType::of(Scalar number) {
    return call_gdb([&] {
        return wrap_type(
            number.kind == Scalar::Kind::floating
                ? api().attr("lookup_type")(number.bytes == 8 ? "double" : "float")
                : integer_type(number.bytes, number.kind == Scalar::Kind::signed_integer));
    });
}

std::optional<ValueType> ValueType::named(const std::string& name,
                                          std::optional<uint64_t> address) {
    const auto block = if_gdb_can([&]() -> py::object {
        return address ? api().attr("block_for_pc")(*address)
                       : api().attr("selected_frame")().attr("block")();
    });
    return if_gdb_can([&] {
        const py::object look_up = api().attr("lookup_type");
        return wrap_type(block && !block->is_none() ? look_up(python_text(name), *block)
                                                    : look_up(python_text(name)));
    });
}

std::optional<ValueType> ValueType::of_variable(const std::string& name, uint64_t address) {
    const auto declared = [&](const std::string& variable) {
        return if_gdb_can([&] {
            const py::tuple found = api().attr("lookup_symbol")(
                python_text(variable), api().attr("block_for_pc")(address));
            // Without a symbol, this fails.
            return wrap_type(found[0].attr("type"));
        });
    };
    const std::optional<ValueType> self = declared("this");
    const auto member =
        self && self->kind() == Kind::pointer ? self->target().member(name) : std::nullopt;
    const std::optional<ValueType> variable = declared(name);
    return variable || !member ? variable : member->type;
}

ValueType::Kind ValueType::kind() const {
    const py::object& type = type_->object;
    if (is_coded(type, "TYPE_CODE_STRUCT") || is_coded(type, "TYPE_CODE_UNION")) {
        return Kind::record;
    }
    if (is_coded(type, "TYPE_CODE_PTR") || is_coded(type, "TYPE_CODE_ARRAY")) {
        return is_coded(type, "TYPE_CODE_PTR") ? Kind::pointer : Kind::array;
    }
    if (is_any_reference(type)) {
        return Kind::reference;
    }
    return scalar() ? Kind::number : Kind::other;
}

std::string ValueType::name() const {
    return text_of(type_->object);
}

uint64_t ValueType::size() const {
    return call_gdb([&] { return number_of(type_->object.attr("sizeof")); });
}

std::optional<Scalar> ValueType::scalar() const {
    const py::object& type = type_->object;
    const bool is_float = is_coded(type, "TYPE_CODE_FLT");
    const bool is_bool = is_coded(type, "TYPE_CODE_BOOL");
    const bool is_integer = is_coded(type, "TYPE_CODE_INT") || is_coded(type, "TYPE_CODE_CHAR") ||
                            is_coded(type, "TYPE_CODE_ENUM");
    if ((!is_float && !is_bool && !is_integer) || size() > 8) {
        return std::nullopt;
    }
    const auto integer = is_integer && type.attr("is_signed").cast<bool>()
                             ? Scalar::Kind::signed_integer
                             : Scalar::Kind::unsigned_integer;
    return Scalar{is_float ? Scalar::Kind::floating : integer, static_cast<uint8_t>(size())};
}

ValueType ValueType::target() const {
    return call_gdb([&] { return wrap_type(type_->object.attr("target")()); });
}

uint64_t ValueType::length() const {
    return call_gdb([&] { return number_of(py::tuple(type_->object.attr("range")())[1]) + 1; });
}

bool ValueType::is_vector() const {
    // Python cannot ask this, but OpenCL C names its vectors and C spells out their attribute.
    const std::string spelt = name();
    return kind() == Kind::array && (!contains(spelt, "[") || spelt.ends_with(")))"));
}

std::optional<ValueType::Member> ValueType::member(const std::string& name) const {
    if (kind() != Kind::record) {
        return std::nullopt;
    }
    return call_gdb([&] {
        std::optional<Member> inherited;
        for (const py::handle field : type_->object.attr("fields")()) {
            const py::object position = py::getattr(field, "bitpos", py::none());
            const bool is_base = field.attr("is_base_class").cast<bool>();
            const std::string called = text_of(field.attr("name"));
            const bool is_plain = !position.is_none() && number_of(field.attr("bitsize")) == 0;
            if (called == name && !is_base) {
                return is_plain ? std::optional(Member{number_of(position) / 8,
                                                       wrap_type(field.attr("type"))})
                                : std::nullopt;
            }
            // SYCL's vectors have dozens of empty base classes, which take long to search.
            if (!inherited && is_plain && (is_base || called.empty()) &&
                (number_of(field.attr("type").attr("sizeof")) > 1 || size() == 1)) {
                inherited = wrap_type(field.attr("type")).member(name);
                if (inherited) {
                    inherited->offset += number_of(position) / 8;
                }
            }
        }
        return inherited;
    });
}

std::optional<ValueType> ValueType::template_argument(int index) const {
    return if_gdb_can([&] { return wrap_type(type_->object.attr("template_argument")(index)); });
}

ValueType ValueType::array(uint64_t length) const {
    return call_gdb(
        [&] { return wrap_type(type_->object.attr("array")(static_cast<int64_t>(length) - 1)); });
}

ValueType ValueType::vector(uint64_t length) const {
    return call_gdb([&] { return wrap_type(type_->object.attr("vector")(length - 1)); });
}

ValueType ValueType::pointer() const {
    return call_gdb([&] { return wrap_type(type_->object.attr("pointer")()); });
}

ValueType ValueType::reference() const {
    return call_gdb([&] { return wrap_type(type_->object.attr("reference")()); });
}

std::optional<Value> Value::named(const std::string& expression) {
    return if_gdb_can(
        [&] { return wrap_value(api().attr("parse_and_eval")(python_text(expression))); });
}

Value Value::at(const ValueType& type, uint64_t address) {
    const Value pointer =
        of(type.pointer(), {reinterpret_cast<const char*>(&address), sizeof address});
    return call_gdb([&] { return wrap_value(pointer.value_->object.attr("dereference")()); });
}

Value Value::of(const ValueType& type, const std::string& bytes) {
    return call_gdb(
        [&] { return wrap_value(api().attr("Value")(py::bytes(bytes), type.wrapped().object)); });
}

Value Value::of(bool truth) {
    return call_gdb([&] { return wrap_value(api().attr("Value")(truth)); });
}

ValueType Value::type() const {
    return call_gdb([&] { return wrap_type(value_->object.attr("type")); });
}

std::optional<uint64_t> Value::address() const {
    return call_gdb([&] {
        const py::object address = value_->object.attr("address");
        return address.is_none() ? std::nullopt : std::optional(number_of(address));
    });
}

Value Value::member(const std::string& name) const {
    return call_gdb([&] { return wrap_value(value_->object[python_text(name)]); });
}

Value Value::element(uint64_t index) const {
    return call_gdb([&] { return wrap_value(value_->object[py::int_(index)]); });
}

Value Value::as(const ValueType& type) const {
    return call_gdb([&] { return wrap_value(value_->object.attr("cast")(type.wrapped().object)); });
}

uint64_t Value::integer() const {
    return call_gdb([&] { return number_of(value_->object); });
}

double Value::real() const {
    return call_gdb([&] { return py::float_(value_->object).cast<double>(); });
}

std::string Value::string() const {
    return call_gdb([&] { return text_of(value_->object.attr("string")()); });
}

std::string Value::text() const {
    return call_gdb([&] { return text_of(value_->object); });
}

} // namespace offload::gdb
