#include "gdb-plugin/executor/host/sycl.h"

#include "gdb-plugin/gdb/values.h"
#include "server/base/process.h"
#include "server/contracts/locations.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace offload::plugin {

namespace {

using Methods = std::vector<gdb::Method>;
using Ids = unsigned long (WorkItemIds::*)[3];

void skip_headers() {
    // A star does not match a slash, so each depth of folder needs its own pattern.
    std::string pattern = "include/sycl";
    for (int depth = 0; depth < 6; ++depth) {
        gdb::capture("skip -gfile " + (pattern += "/*"));
    }
    gdb::capture("skip -rfunction ^__(spirv|itt)_");
}

/// The N of sycl::`name`<N, ...>; 0 for any other type.
size_t dimensions_of(const std::string& type, const std::string& name) {
    const std::string prefix = "sycl::_V1::" + name + "<";
    const bool nested = type.find('>') + 1 != type.size();
    return type.starts_with(prefix) && !nested
               ? parse_number(type.substr(prefix.size(), 1)).value_or(0)
               : 0;
}

size_t checked_dimension(uint64_t dimension, size_t dimensions) {
    if (dimension >= dimensions) {
        throw Error(fmt::format("There is no dimension {}.", static_cast<int64_t>(dimension)));
    }
    return dimension;
}

/// SYCL's last dimension is OpenCL's first.
std::string in_sycl_order(const WorkItemIds& ids, Ids field, size_t dimensions) {
    Strings numbers;
    for (size_t axis = dimensions; axis-- > 0;) {
        numbers.push_back(std::to_string((ids.*field)[axis]));
    }
    return dimensions == 1 ? numbers[0] : "{" + join(numbers, ", ") + "}";
}

/// An nd_item holds no data, so its methods read the ids from the agent.
Methods nd_item_methods(const Agent& agent, size_t dimensions, const std::string& method) {
    static const std::map<std::string, Ids> by_dimension{
        {"get_global_id", &WorkItemIds::global_id},
        {"get_local_id", &WorkItemIds::local_id},
        {"get_group", &WorkItemIds::group_id},
        {"get_global_range", &WorkItemIds::global_size},
        {"get_local_range", &WorkItemIds::local_size},
        {"get_group_range", &WorkItemIds::group_count}};
    static const std::map<std::string, std::pair<Ids, Ids>> linear{
        {"get_global_linear_id", {&WorkItemIds::global_id, &WorkItemIds::global_size}},
        {"get_local_linear_id", {&WorkItemIds::local_id, &WorkItemIds::local_size}},
        {"get_group_linear_id", {&WorkItemIds::group_id, &WorkItemIds::group_count}}};
    if (const auto found = by_dimension.find(method); found != by_dimension.end()) {
        return {{.call = [&agent, dimensions, field = found->second](uint64_t, uint64_t dimension) {
            return (agent.ids().*field)[dimensions - 1 - checked_dimension(dimension, dimensions)];
        }}};
    }
    if (const auto found = linear.find(method); found != linear.end()) {
        return {
            {.takes_argument = false, .call = [&agent, fields = found->second](uint64_t, uint64_t) {
                 const WorkItemIds ids = agent.ids();
                 const auto& id = ids.*fields.first;
                 const auto& size = ids.*fields.second;
                 return (((id[2] * size[1]) + id[1]) * size[0]) + id[0];
             }}};
    }
    return {};
}

/// The methods of a sycl::id or a sycl::item. The coordinates start `first` words into the object.
Methods index_methods(size_t dimensions, size_t first, const std::string& method) {
    const auto coordinate = [=](uint64_t object, uint64_t dimension) {
        return gdb::read<uint64_t>(
            object + (sizeof(uint64_t) * (first + checked_dimension(dimension, dimensions))));
    };
    if (method == "operator[]" || method == "get" || method == "get_id") {
        return {{.call = coordinate}};
    }
    static const std::map<std::string, std::function<bool(uint64_t, uint64_t)>> comparisons{
        {"operator==", std::equal_to()},   {"operator!=", std::not_equal_to()},
        {"operator<", std::less()},        {"operator>", std::greater()},
        {"operator<=", std::less_equal()}, {"operator>=", std::greater_equal()}};
    if (const auto found = comparisons.find(method);
        found != comparisons.end() && dimensions == 1) {
        return {{.returns_bool = true,
                 .call = [coordinate, compare = found->second](uint64_t object, uint64_t other) {
                     return static_cast<uint64_t>(compare(coordinate(object, 0), other));
                 }}};
    }
    return {};
}

void add_types(const Agent& agent) {
    gdb::add_printer("gdb-offload",
                     [&agent](const std::string& type) -> std::optional<std::string> {
                         const size_t dimensions = dimensions_of(type, "nd_item");
                         if (dimensions == 0 || !agent.work_item()) {
                             return std::nullopt;
                         }
                         const WorkItemIds ids = agent.ids();
                         return fmt::format("sycl::nd_item global {}, local {}, group {}",
                                            in_sycl_order(ids, &WorkItemIds::global_id, dimensions),
                                            in_sycl_order(ids, &WorkItemIds::local_id, dimensions),
                                            in_sycl_order(ids, &WorkItemIds::group_id, dimensions));
                     });
    gdb::add_methods("gdb-offload", [&agent](const std::string& type, const std::string& method) {
        if (const size_t dimensions = dimensions_of(type, "nd_item");
            dimensions != 0 && agent.work_item()) {
            return nd_item_methods(agent, dimensions, method);
        }
        if (const size_t dimensions = dimensions_of(type, "item"); dimensions != 0) {
            return index_methods(dimensions, dimensions, method);
        }
        const size_t dimensions = dimensions_of(type, "id");
        return dimensions != 0 ? index_methods(dimensions, 0, method) : Methods();
    });
}

} // namespace

bool is_sycl_program() {
    return environment_value(variable::replays_sycl) == "1" ||
           std::ranges::any_of(gdb::object_files(),
                               [](const auto& file) { return contains(file, "/libsycl"); });
}

void add_sycl_support(const Agent& agent) {
    gdb::on_object_loaded([&agent, added = false](const std::string& file) mutable {
        if ((contains(file, "/libsycl") || environment_value(variable::replays_sycl) == "1") &&
            !std::exchange(added, true)) {
            skip_headers();
            add_types(agent);
        }
    });
}

} // namespace offload::plugin
