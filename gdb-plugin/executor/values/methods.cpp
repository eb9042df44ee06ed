#include "gdb-plugin/executor/values/methods.h"

#include "gdb-plugin/executor/values/layouts.h"
#include "gdb-plugin/executor/values/work_item_ids.h"
#include "server/contracts/inspection.h"

#include <algorithm>
#include <fmt/core.h>

namespace offload::plugin {

namespace {

using gdb::Arguments;
using gdb::Value;
using gdb::ValueType;
using Overloads = std::vector<gdb::Method>;
using MethodBody = std::function<Value(const Value&, const Arguments&)>;

Value number_value(Scalar type, uint64_t bits) {
    return Value::of(ValueType::of(type), {reinterpret_cast<const char*>(&bits), type.bytes});
}

gdb::Method overload(std::vector<ValueType> parameters, const ValueType& result, MethodBody body) {
    // To gdb, only a reference stands for something in memory, on which it can call a method.
    const bool is_number = result.kind() == ValueType::Kind::number;
    return {std::move(parameters),
            [=](const Arguments&) { return is_number ? result : result.reference(); },
            std::move(body)};
}

std::optional<ValueType> type_of_index(const std::string& family, size_t dimensions,
                                       const char* more = "") {
    const auto type =
        ValueType::named(std::string(sycl_namespace) + family +
                         (family == "sub_group" ? "" : fmt::format("<{}{}>", dimensions, more)));
    return type && type->size() != 0 ? type : std::nullopt;
}

/// gdb prefers the program's own method to ours unless ours matches the argument just as well. So
/// there is an overload for each type that the argument may have.
Overloads taking_an_index(size_t dimensions, const ValueType& result, const MethodBody& body) {
    Overloads overloads;
    const auto add = [&](const std::optional<ValueType>& parameter) {
        if (parameter) {
            overloads.push_back(overload({*parameter}, result, body));
        }
    };
    for (const char* integer : {"int", "unsigned int", "long", "unsigned long"}) {
        add(dimensions == 1 ? ValueType::named(integer) : std::nullopt);
    }
    add(type_of_index("id", dimensions));
    add(type_of_index("item", dimensions, ", true"));
    add(type_of_index("item", dimensions, ", false"));
    return overloads;
}

Accessed::Sizes coordinates_in(const Value& value) {
    Accessed::Sizes sizes;
    if (const std::optional<SyclIndex> index = index_in(value)) {
        std::ranges::transform(coordinates_of(*index), std::back_inserter(sizes), value_of);
    } else if (const auto number = value.type().scalar();
               number && number->kind != Scalar::Kind::floating) {
        sizes.push_back(value.integer());
    }
    return sizes.empty() ? throw Error("The argument must be an integer or an id.") : sizes;
}

/// Puts the value into the agent's memory. Equal values share a place, so that a place is seldom
/// reused while gdb's value history still refers to it.
Value kept_in_memory(const ValueType& type, std::string bytes) {
    static std::map<std::string, uint64_t> places;
    static uint64_t used = 0;
    bytes.resize(std::max<uint64_t>(type.size(), size_type.bytes));
    if (used + bytes.size() > sizeof(Inspection::results)) {
        places.clear();
        used = 0;
    }
    const auto [place, is_new] = places.try_emplace(bytes, used);
    used += is_new ? bytes.size() : 0;
    try {
        if (const auto agents = gdb::extent_of(inspection_symbol)) {
            const uint64_t address =
                agents->address + offsetof(Inspection, results) + place->second;
            gdb::write_memory(address, bytes.data(), bytes.size());
            return Value::at(type, address);
        }
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): a core file cannot be written.
    }
    return Value::of(type, bytes);
}

/// An array stands in for an id or a range that the program has no type for.
std::optional<ValueType> type_for(const IndexOrNumber& answer) {
    if (const auto* number = std::get_if<Code>(&answer)) {
        return number->type == int_type ? Value::of(true).type() : ValueType::of(number->type);
    }
    const auto& index = std::get<SyclIndex>(answer);
    auto type =
        type_of_index(index.family, index.dimensions, index.family == "item" ? ", false" : "");
    if (!type && (index.family == "id" || index.family == "range")) {
        return ValueType::of(size_type).array(index.dimensions);
    }
    return type;
}

Value value_for(const IndexOrNumber& answer) try {
    if (const auto* number = std::get_if<Code>(&answer)) {
        // Only a comparison gives an int.
        return number->type == int_type ? Value::of(value_of(*number) != 0)
                                        : number_value(number->type, value_of(*number));
    }
    std::string bytes;
    for (const Code& word : std::get<SyclIndex>(answer).words) {
        const uint64_t bits = value_of(word);
        bytes.append(reinterpret_cast<const char*>(&bits), sizeof bits);
    }
    return kept_in_memory(*type_for(answer), bytes);
} catch (const Unsupported&) {
    throw Error("The result is undefined, as after a division by zero.");
}

SyclIndex index_of_sizes(const char* family, const Accessed::Sizes& sizes) {
    SyclIndex index{family, sizes.size()};
    for (const uint64_t size : sizes) {
        index.words.push_back(constant(size_type, size));
    }
    return index;
}

/// With one dimension the result is a plain number, which can also be a pointer's subscript.
IndexOrNumber apply_to_index(const std::string& operation, const SyclIndex& left,
                             const Accessed::Sizes& right) {
    SyclIndex result{left.family, left.dimensions, coordinates_of(left)};
    const bool is_equality = operation == "==" || operation == "!=";
    Code all_equal = constant(int_type, 1);
    for (size_t axis = 0; axis < result.words.size(); ++axis) {
        Code& word = result.words[axis];
        word = binary(is_equality ? "==" : operation, word,
                      constant(size_type, right.at(right.size() == 1 ? 0 : axis)));
        all_equal = binary("&&", all_equal, word);
    }
    if (is_equality) {
        return operation == "==" ? all_equal : unary('!', all_equal);
    }
    return left.dimensions == 1 ? IndexOrNumber(result.words[0]) : result;
}

Overloads index_operator(const SyclIndex& sample, const std::string& operation) {
    static const Strings on_any = split("== != + - * / % & | ^ << >>");
    static const Strings on_one_dimension = split("< > <= >=");
    if (coordinates_of(sample).empty() ||
        (sample.dimensions > 1 && (sample.family == "item" || !contains(on_any, operation))) ||
        (!contains(on_any, operation) && !contains(on_one_dimension, operation))) {
        return {};
    }
    const ValueType result = *type_for(apply_to_index(operation, sample, {1}));
    const MethodBody body = [operation](const Value& object, const Arguments& given) {
        return value_for(apply_to_index(operation, *index_in(object), coordinates_in(given[0])));
    };
    Overloads overloads = taking_an_index(1, result, body);
    if (sample.dimensions > 1) {
        std::ranges::move(taking_an_index(sample.dimensions, result, body),
                          std::back_inserter(overloads));
    }
    return overloads;
}

Overloads index_method(const Agent& agent, const SyclIndex& sample, const std::string& method) {
    if (method.starts_with("operator") && method != "operator[]") {
        return index_operator(sample, method.substr(std::string_view("operator").size()));
    }
    const IdReader ones = [](size_t, Scalar type) { return constant(type, 1); };
    const MethodBody body = [&agent, method](const Value& object, const Arguments& given) {
        const auto dimension =
            given.empty() ? std::nullopt : std::optional(coordinates_in(given[0])[0]);
        return value_for(
            *call_sycl_method(*index_in(object), method, dimension, ids_in_focus(agent)));
    };
    Overloads overloads;
    if (call_sycl_method(sample, method, 0, ones)) {
        overloads = taking_an_index(1, ValueType::of(size_type), body);
    }
    if (const auto whole = call_sycl_method(sample, method, std::nullopt, ones)) {
        if (const std::optional<ValueType> result = type_for(*whole)) {
            overloads.push_back(overload({}, *result, body));
        }
    }
    return overloads;
}

/// The lanes of `swizzle<3, 0>`, or of a method such as `x` or `hi`.
std::vector<uint64_t> lanes_of_method(const std::string& method, uint64_t length) {
    if (!method.starts_with("swizzle<")) {
        return lanes_named(method, length);
    }
    std::vector<uint64_t> lanes;
    for (const std::string& word : split(method.substr(method.find('<')), "<>, ")) {
        const std::vector<uint64_t> named = lanes_named(word.substr(word.rfind(':') + 1), length);
        lanes.push_back(parse_number(word).value_or(named.size() == 1 ? named[0] : length));
    }
    const bool valid = std::ranges::all_of(lanes, [&](uint64_t lane) { return lane < length; });
    return valid ? lanes : std::vector<uint64_t>();
}

Overloads vector_method(const ValueType& type, const ValueType& element, uint64_t length,
                        const std::string& method) {
    if (method == "operator[]") {
        return taking_an_index(1, element, [](const Value& object, const Arguments& given) {
            return swizzle_of(object, coordinates_in(given[0]));
        });
    }
    if (method == "size" || (method == "byte_size" && VectorLayout::of(type))) {
        const uint64_t size = method == "size" ? length : type.size();
        return {overload({}, ValueType::of(size_type), [size](const Value&, const Arguments&) {
            return number_value(size_type, size);
        })};
    }
    const std::vector<uint64_t> lanes = lanes_of_method(method, length);
    if (lanes.empty() || SyclName(type.name()).family == "marray") {
        return {};
    }
    return {overload(
        {}, lanes.size() == 1 ? element : element.array(lanes.size()),
        [lanes](const Value& object, const Arguments&) { return swizzle_of(object, lanes); })};
}

Value subscript_accessor(const Value& object, const Arguments& given) {
    const Accessed accessed = *Accessed::of(object);
    const Accessed::Sizes index = coordinates_in(given[0]);
    ValueType type = accessed.element;
    if (index.size() < accessed.range.size()) {
        // The rows of a plane must be as long as the buffer's, to find the next one.
        type = accessed.range.size() == 3 ? type.array(accessed.memory_range[2]) : type;
        type = type.array(accessed.range[1]);
    }
    return Value::at(type, accessed.address_of(index));
}

Overloads accessor_method(const AccessorLayout& layout, const std::string& method) {
    const auto answering = [](const ValueType& result, const auto& answer) -> Overloads {
        return {overload({}, result, [answer](const Value& object, const Arguments&) {
            return answer(*Accessed::of(object));
        })};
    };
    if (method == "size" || method == "get_count" || method == "byte_size" ||
        method == "get_size") {
        const uint64_t unit = method.ends_with("_size") ? layout.element.size() : 1;
        return answering(ValueType::of(size_type), [unit](const Accessed& accessed) {
            return number_value(size_type, accessed.count() * unit);
        });
    }
    if (layout.dimensions == 0) {
        return {};
    }
    if (method == "get_range" || method == "get_offset") {
        const char* family = method == "get_range" ? "range" : "id";
        return answering(*type_for(SyclIndex{family, layout.dimensions}),
                         [=](const Accessed& accessed) {
                             return value_for(index_of_sizes(
                                 family, method == "get_range" ? accessed.range : accessed.offset));
                         });
    }
    if (method != "operator[]") {
        return {};
    }
    Overloads overloads = taking_an_index(layout.dimensions, layout.element, subscript_accessor);
    if (layout.dimensions > 1) {
        const ValueType row = layout.element.array(1);
        std::ranges::move(
            taking_an_index(1, layout.dimensions == 2 ? row : row.array(1), subscript_accessor),
            std::back_inserter(overloads));
    }
    return overloads;
}

} // namespace

Overloads find_sycl_method(const Agent& agent, const ValueType& type, const std::string& method) {
    const SyclName name(type.name());
    if (const auto sample =
            sycl_index(name, type.size(), [](size_t) { return constant(size_type, 1); })) {
        return index_method(agent, *sample, method);
    }
    if (const std::optional<VectorLayout> vector = VectorLayout::of(type)) {
        return vector_method(type, vector->element, vector->length, method);
    }
    if (const auto pointer =
            name.family == "detail::SwizzleOp" ? type.member("m_Vector") : std::nullopt) {
        const auto vector = VectorLayout::of(pointer->type.target());
        return vector ? vector_method(type, vector->element,
                                      name.arguments.size() - first_swizzled_lane, method)
                      : Overloads();
    }
    const std::optional<AccessorLayout> accessor = AccessorLayout::of(type);
    return accessor ? accessor_method(*accessor, method) : Overloads();
}

} // namespace offload::plugin
