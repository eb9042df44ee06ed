#include "gdb-plugin/executor/values/layouts.h"

#include "gdb-plugin/logic/numbers.h"

#include <algorithm>
#include <numeric>

namespace offload::plugin {

namespace {

using TypeKind = gdb::ValueType::Kind;

/// Some versions of DPC++ keep a vector's elements in a std::array.
constexpr const char* std_array_member = "_M_elems";

/// A swizzle that stands for an unfinished sum, such as
/// `v.xy() + 1`, has other operations than GetOp.
std::vector<gdb::Value> swizzled_elements(const gdb::Value& swizzle, const SyclName& name) {
    for (size_t index = 1; index < first_swizzled_lane; ++index) {
        if (index >= name.arguments.size() || !contains(name.arguments[index], "::GetOp") ||
            contains(name.arguments[index], "::SwizzleOp")) {
            return {};
        }
    }
    const std::vector<gdb::Value> all = elements_of(swizzle.member("m_Vector").element(0));
    std::vector<gdb::Value> chosen;
    for (size_t index = first_swizzled_lane; index < name.arguments.size(); ++index) {
        const uint64_t lane = name.number(index).value_or(all.size());
        if (lane >= all.size()) {
            return {};
        }
        chosen.push_back(all[lane]);
    }
    return chosen;
}

Accessed::Sizes sizes_in(const gdb::Value& index, size_t dimensions) {
    Accessed::Sizes sizes;
    while (sizes.size() < dimensions) {
        sizes.push_back(index.member("common_array").element(sizes.size()).integer());
    }
    return sizes;
}

} // namespace

Narrow narrowness_of(const gdb::ValueType& type) {
    if (type.size() != 2) {
        return Narrow::no;
    }
    const std::string name = type.name();
    if (name == "__bf16" || SyclName(name).family == "ext::oneapi::bfloat16") {
        return Narrow::bfloat16;
    }
    return type.scalar() == half_type || SyclName(name).family == "detail::half_impl::half"
               ? Narrow::half
               : Narrow::no;
}

std::optional<Scalar> scalar_of(const gdb::ValueType& type) {
    return narrowness_of(type) != Narrow::no ? half_type : type.scalar();
}

long double number_of(const gdb::Value& value) {
    const gdb::ValueType type = value.type();
    if (const std::optional<Scalar> scalar = type.scalar()) {
        if (scalar->kind == Scalar::Kind::floating) {
            return value.real();
        }
        return scalar->kind == Scalar::Kind::signed_integer
                   ? static_cast<long double>(static_cast<int64_t>(value.integer()))
                   : static_cast<long double>(value.integer());
    }
    const Narrow narrow = narrowness_of(type);
    if (narrow == Narrow::no) {
        throw Error("A value of type " + type.name() + " is no number or vector.");
    }
    const uint64_t bits =
        value.as(gdb::ValueType::of({Scalar::Kind::unsigned_integer, 2})).integer();
    const std::string bytes(reinterpret_cast<const char*>(&bits), 2);
    return (narrow == Narrow::half ? Numbers(bytes, half_type) : Numbers::of_bfloat16(bytes)).at(0);
}

std::optional<VectorLayout> VectorLayout::of(const gdb::ValueType& type) {
    const SyclName name(type.name());
    if (name.family != "vec" && name.family != "marray") {
        return std::nullopt;
    }
    const std::string member = name.family == "vec" ? "m_Data" : "MData";
    const auto data = type.member(member);
    if (!data || !name.number(1)) {
        return std::nullopt;
    }
    const gdb::ValueType array = data->type.member(std_array_member).value_or(*data).type;
    if (array.kind() != TypeKind::array) {
        return std::nullopt;
    }
    return VectorLayout{member, data->offset, array.target(), *name.number(1)};
}

std::vector<gdb::Value> elements_of(const gdb::Value& vector) {
    const gdb::ValueType type = vector.type();
    gdb::Value array = vector;
    uint64_t length = type.is_vector() ? type.length() : 0;
    if (const std::optional<VectorLayout> layout = VectorLayout::of(type)) {
        array = vector.member(layout->member);
        array = array.type().kind() == TypeKind::record ? array.member(std_array_member) : array;
        length = layout->length;
    } else if (const SyclName name(type.name()); name.family == "detail::SwizzleOp") {
        return swizzled_elements(vector, name);
    }
    std::vector<gdb::Value> elements;
    while (elements.size() < length) {
        elements.push_back(array.element(elements.size()));
    }
    return elements;
}

Lanes lanes_of(const gdb::Value& value) {
    if (const auto index = index_in(value); index && coordinates_of(*index).size() == 1) {
        return {size_type, {static_cast<long double>(value_of(coordinates_of(*index)[0]))}};
    }
    std::vector<gdb::Value> elements = elements_of(value);
    Lanes lanes;
    if (elements.empty()) {
        elements.push_back(value);
    } else if (SyclName(value.type().name()).family == "marray") {
        lanes.shape = Lanes::Shape::marray;
    } else if (elements.size() > 1) {
        lanes.shape = Lanes::Shape::vector;
    }
    for (const gdb::Value& element : elements) {
        lanes.values.push_back(number_of(element));
    }
    const gdb::ValueType type = elements[0].type();
    lanes.type = narrowness_of(type) == Narrow::bfloat16 ? Scalar{Scalar::Kind::floating, 4}
                                                         : *scalar_of(type);
    lanes.is_bool = type.name() == "bool";
    return lanes;
}

gdb::Value value_from(const Lanes& lanes) {
    Lanes stored = lanes;
    const gdb::ValueType type =
        lanes.is_bool ? gdb::Value::of(true).type() : gdb::ValueType::of(lanes.type);
    // In C, gdb's type for a truth is int.
    stored.type.bytes = lanes.is_bool ? static_cast<uint8_t>(type.size()) : lanes.type.bytes;
    return gdb::Value::of(lanes.shape == Lanes::Shape::scalar ? type
                                                              : type.vector(lanes.values.size()),
                          stored.bytes());
}

gdb::Value swizzle_of(const gdb::Value& vector, const std::vector<uint64_t>& lanes) {
    const std::vector<gdb::Value> all = elements_of(vector);
    if (lanes.empty() || std::ranges::max(lanes) >= all.size()) {
        throw Error("This value has no such element.");
    }
    if (lanes.size() == 1) {
        return all[lanes[0]];
    }
    const Lanes whole = lanes_of(vector);
    Lanes chosen{whole.type, {}, Lanes::Shape::vector, whole.is_bool};
    for (const uint64_t lane : lanes) {
        chosen.values.push_back(whole.values[lane]);
    }
    return value_from(chosen);
}

std::optional<AccessorLayout> AccessorLayout::of(const gdb::ValueType& type) {
    const SyclName name(type.name());
    const std::optional<uint64_t> dimensions = name.number(1);
    if (!name.family.ends_with("accessor") || !dimensions || *dimensions > 3) {
        return std::nullopt;
    }
    const auto data = type.member("MData");
    const auto ranges = type.member("impl");
    if (const auto whole = ranges ? ranges->type.member("MemRange") : std::nullopt;
        whole && data && data->type.kind() == TypeKind::pointer) {
        return AccessorLayout{data->type.target(), *dimensions, false, data->offset,
                              ranges->offset + whole->offset};
    }
    const bool is_on_host = name.family == "host_accessor" ||
                            contains(name.arguments, "(sycl::_V1::access::target)2018");
    const auto element = is_on_host ? type.template_argument(0) : std::nullopt;
    return element && type.member("MAccData")
               ? std::optional(AccessorLayout{*element, *dimensions, true})
               : std::nullopt;
}

std::optional<Accessed> Accessed::of(const gdb::Value& accessor) {
    const std::optional<AccessorLayout> layout = AccessorLayout::of(accessor.type());
    if (!layout) {
        return std::nullopt;
    }
    const bool host = layout->is_on_host;
    const gdb::Value ranges =
        host ? accessor.member("MAccData").element(0) : accessor.member("impl");
    const auto sizes = [&](const char* member) {
        return sizes_in(ranges.member(member), layout->dimensions);
    };
    Accessed accessed{layout->element, (host ? ranges : accessor).member("MData").integer()};
    accessed.memory_range = sizes(host ? "MMemoryRange" : "MemRange");
    // A local accessor has the other two as well, but DPC++ does not set them.
    if (contains(ranges.type().name(), "::LocalAccessor")) {
        accessed.range = accessed.memory_range;
        accessed.offset.resize(layout->dimensions);
        return accessed;
    }
    accessed.range = sizes(host ? "MAccessRange" : "AccessRange");
    accessed.offset = sizes(host ? "MOffset" : "Offset");
    // Only a kernel's accessor has its offset in its pointer already.
    if (host) {
        accessed.first = accessed.address_of(accessed.offset);
    }
    return accessed;
}

uint64_t Accessed::address_of(const Sizes& index) const {
    uint64_t linear = 0;
    for (size_t axis = 0; axis < memory_range.size(); ++axis) {
        linear = (linear * memory_range[axis]) + (axis < index.size() ? index[axis] : 0);
    }
    return first + (linear * element.size());
}

uint64_t Accessed::count() const {
    return std::accumulate(range.begin(), range.end(), uint64_t{1}, std::multiplies());
}

std::optional<SyclIndex> index_in(const gdb::Value& value) {
    const gdb::ValueType type = value.type();
    std::optional<gdb::Value> words;
    return sycl_index(SyclName(type.name()), type.size(), [&](size_t index) {
        if (!words) {
            words = value.as(gdb::ValueType::of(size_type).array(type.size() / size_type.bytes));
        }
        return constant(size_type, words->element(index).integer());
    });
}

} // namespace offload::plugin
