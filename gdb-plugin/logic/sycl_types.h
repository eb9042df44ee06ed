// What SYCL's types are called, and what the methods of its ids, items and groups give. The answers
// are code, so that a gate and gdb's own expressions share them.
#pragma once

#include "gdb-plugin/logic/code.h"
#include "server/base/text.h"

#include <functional>
#include <variant>

namespace offload::plugin {

constexpr std::string_view sycl_namespace = "sycl::_V1::";

/// "sycl::_V1::item<2, true>" has the family "item" and two arguments. The family is empty for a
/// type that is not SYCL's, or that is declared inside a template.
struct SyclName {
    explicit SyclName(std::string_view type);
    /// The argument at `index`, if it is a number.
    [[nodiscard]] std::optional<uint64_t> number(size_t index) const;

    std::string family;
    Strings arguments;
};

/// An id, range, item, h_item, nd_range, nd_item, group or sub_group.
struct SyclIndex {
    std::string family;
    size_t dimensions = 1;
    std::vector<Code> words; ///< The object's contents. An nd_item and a sub_group have none.
};

/// Returns nothing for any other type, or if it is not laid out as we expect. `word` gives the
/// object's contents.
std::optional<SyclIndex> sycl_index(const SyclName& name, uint64_t size,
                                    const std::function<Code(size_t index)>& word);

/// Reads a member of the WorkItemIds.
using IdReader = std::function<Code(size_t offset, Scalar type)>;
using IndexOrNumber = std::variant<SyclIndex, Code>;

/// Returns nothing if there is no such method. Throws Error if there is no such dimension.
std::optional<IndexOrNumber> call_sycl_method(const SyclIndex& object, const std::string& method,
                                              std::optional<uint64_t> dimension,
                                              const IdReader& ids);
/// The coordinates of an id, a range or an item; none for other families.
std::vector<Code> coordinates_of(const SyclIndex& index);
/// Returns nothing unless OpenCL C has such a work-item function.
std::optional<Code> call_work_item_function(const std::string& name,
                                            std::optional<uint64_t> dimension, const IdReader& ids);

/// The lanes that a component or swizzle names, such as "x", "zyx", "s01" or "hi". Returns none if
/// it is not the name of any in a vector of that length.
std::vector<uint64_t> lanes_named(const std::string& name, uint64_t length);

} // namespace offload::plugin
