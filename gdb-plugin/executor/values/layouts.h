// Where vectors, halves and accessors keep their data, and how to read it.
#pragma once

#include "gdb-plugin/gdb/values.h"
#include "gdb-plugin/logic/built_ins.h"
#include "gdb-plugin/logic/sycl_types.h"

namespace offload::plugin {

enum class Narrow : uint8_t { no, half, bfloat16 };
/// Whether the type is a floating-point number of two bytes. In the host's code these are classes.
Narrow narrowness_of(const gdb::ValueType& type);
/// The type of a number, which may be narrow.
std::optional<Scalar> scalar_of(const gdb::ValueType& type);
long double number_of(const gdb::Value& value);

/// A sycl::vec or a sycl::marray.
struct VectorLayout {
    std::string member; ///< The one that holds the elements.
    uint64_t offset = 0;
    gdb::ValueType element;
    uint64_t length = 0;

    static std::optional<VectorLayout> of(const gdb::ValueType& type);
};

/// The template arguments of a swizzle end with its lanes, from this one on.
constexpr size_t first_swizzled_lane = 4;

/// The elements of a sycl::vec, a sycl::marray, a swizzle or an OpenCL C vector. There are none for
/// any other value.
std::vector<gdb::Value> elements_of(const gdb::Value& vector);
/// Throws Error if the value is neither a number nor a vector.
Lanes lanes_of(const gdb::Value& value);
gdb::Value value_from(const Lanes& lanes);
/// One element of the vector, or a vector of several. Throws Error if it lacks one of them.
gdb::Value swizzle_of(const gdb::Value& vector, const std::vector<uint64_t>& lanes);

/// An accessor or a local accessor in a kernel, or a host accessor.
struct AccessorLayout {
    gdb::ValueType element;
    size_t dimensions = 0;
    bool is_on_host = false;
    // In a kernel, these are the offsets of the pointer to the first element that may be accessed,
    // and of the range of the whole buffer.
    uint64_t data = 0;
    uint64_t memory_range = 0;

    static std::optional<AccessorLayout> of(const gdb::ValueType& type);
};

/// What an accessor reaches.
struct Accessed {
    using Sizes = std::vector<uint64_t>;

    gdb::ValueType element;
    uint64_t first = 0; ///< The address of the element at `offset`, which has the index 0.
    Sizes range;
    Sizes memory_range;
    Sizes offset;

    static std::optional<Accessed> of(const gdb::Value& accessor);
    /// The coordinates that are left out at the end count as 0.
    [[nodiscard]] uint64_t address_of(const Sizes& index) const;
    [[nodiscard]] uint64_t count() const;
};

/// With its contents as constants.
std::optional<SyclIndex> index_in(const gdb::Value& value);

} // namespace offload::plugin
