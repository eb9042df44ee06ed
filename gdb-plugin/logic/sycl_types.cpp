#include "gdb-plugin/logic/sycl_types.h"

#include "server/base/error.h"
#include "server/contracts/work_item.h"

#include <algorithm>
#include <fmt/core.h>
#include <map>

namespace offload::plugin {

namespace {

using Words = std::vector<Code>;
using Answers = std::map<std::string, IndexOrNumber>;

constexpr Scalar uint_type{Scalar::Kind::unsigned_integer, 4};

Code linear_id(const Words& id, const Words& range, const Words& offset = {}) {
    Code sum;
    for (size_t axis = 0; axis < id.size(); ++axis) {
        const Code own = offset.empty() ? id[axis] : binary("-", id[axis], offset[axis]);
        sum = axis == 0 ? own : binary("+", binary("*", sum, range[axis]), own);
    }
    return sum;
}

Code product_of(const Words& range) {
    Code all = range[0];
    for (size_t axis = 1; axis < range.size(); ++axis) {
        all = binary("*", all, range[axis]);
    }
    return all;
}

/// Works out every method's answer for one object.
class IndexMethods {
public:
    IndexMethods(const SyclIndex& object, const IdReader& ids) : object_(object), ids_(ids) {}

    [[nodiscard]] Answers all() const {
        const std::string& family = object_.family;
        if (family == "id" || family == "range") {
            return {{"size", product_of(part(0))}};
        }
        if (family == "item") {
            const Words offset = object_.words.size() > 2 * object_.dimensions ? part(2) : Words();
            Answers answers{{"get_id", id(part(1))},
                            {"get_range", range(part(0))},
                            {"get_linear_id", linear_id(part(1), part(0), offset)}};
            if (!offset.empty()) {
                answers.emplace("get_offset", id(offset));
            }
            return answers;
        }
        if (family == "nd_range") {
            Words groups = part(0);
            std::ranges::transform(groups, part(1), groups.begin(),
                                   [](auto& all, auto& one) { return binary("/", all, one); });
            return {{"get_global_range", range(part(0))},
                    {"get_local_range", range(part(1))},
                    {"get_group_range", range(groups)},
                    {"get_offset", id(part(2))}};
        }
        if (family == "h_item" || family == "group") {
            return family == "group" ? of_group() : of_h_item();
        }
        return family == "nd_item" ? of_nd_item() : of_sub_group();
    }

private:
    /// A member of the work-item's ids. SYCL's last dimension is OpenCL's first.
    [[nodiscard]] Words running(size_t offset) const {
        Words words;
        for (size_t axis = object_.dimensions; axis-- > 0;) {
            words.push_back(ids_(offset + (axis * size_type.bytes), size_type));
        }
        return words;
    }

    /// The object is a row of ids and ranges, and this is one of them.
    [[nodiscard]] Words part(size_t index) const {
        const auto first = object_.words.begin() + static_cast<long>(index * object_.dimensions);
        return {first, first + static_cast<long>(object_.dimensions)};
    }

    [[nodiscard]] SyclIndex made_of(const char* family, std::initializer_list<Words> parts) const {
        SyclIndex index{family, object_.dimensions};
        for (const Words& words : parts) {
            index.words.insert(index.words.end(), words.begin(), words.end());
        }
        return index;
    }
    [[nodiscard]] SyclIndex id(const Words& words) const { return made_of("id", {words}); }
    [[nodiscard]] SyclIndex range(const Words& words) const { return made_of("range", {words}); }

    [[nodiscard]] Answers of_h_item() const {
        Answers answers;
        for (const auto& [name, first] : {std::pair<std::string, size_t>{"get_physical_local", 0},
                                          {"get_global", 2},
                                          {"get_logical_local", 4},
                                          {"get_local", 4}}) {
            answers.emplace(name, made_of("item", {part(first), part(first + 1)}));
            answers.emplace(name + "_range", range(part(first)));
            answers.emplace(name + "_id", id(part(first + 1)));
        }
        return answers;
    }

    [[nodiscard]] Answers of_group() const {
        const Words local = running(offsetof(WorkItemIds, local_id));
        return {{"get_global_range", range(part(0))},
                {"get_local_range", range(part(1))},
                {"get_max_local_range", range(part(1))},
                {"get_local_linear_range", product_of(part(1))},
                {"get_group_range", range(part(2))},
                {"get_group_linear_range", product_of(part(2))},
                {"get_group_id", id(part(3))},
                {"get_id", id(part(3))},
                {"get_group_linear_id", linear_id(part(3), part(2))},
                {"get_linear_id", linear_id(part(3), part(2))},
                {"get_local_id", id(local)},
                {"get_local_linear_id", linear_id(local, part(1))},
                {"leader", unary('!', linear_id(local, part(1)))}};
    }

    [[nodiscard]] Answers of_nd_item() const {
        const Words global = running(offsetof(WorkItemIds, global_id));
        const Words local = running(offsetof(WorkItemIds, local_id));
        const Words group = running(offsetof(WorkItemIds, group_id));
        const Words global_size = running(offsetof(WorkItemIds, global_size));
        const Words local_size = running(offsetof(WorkItemIds, local_size));
        const Words groups = running(offsetof(WorkItemIds, group_count));
        const Words offset = running(offsetof(WorkItemIds, global_offset));
        return {{"get_global_id", id(global)},
                {"get_local_id", id(local)},
                {"get_offset", id(offset)},
                {"get_global_range", range(global_size)},
                {"get_local_range", range(local_size)},
                {"get_group_range", range(groups)},
                {"get_global_linear_id", linear_id(global, global_size, offset)},
                {"get_local_linear_id", linear_id(local, local_size)},
                {"get_group_linear_id", linear_id(group, groups)},
                {"get_group", made_of("group", {global_size, local_size, groups, group})},
                {"get_nd_range", made_of("nd_range", {global_size, local_size, offset})},
                {"get_sub_group", SyclIndex{"sub_group"}}};
    }

    [[nodiscard]] Answers of_sub_group() const {
        const auto read = [&](size_t offset) { return ids_(offset, uint_type); };
        const Code lane = read(offsetof(WorkItemIds, sub_group_local_id));
        const Code size = read(offsetof(WorkItemIds, sub_group_size));
        const Code most = read(offsetof(WorkItemIds, max_sub_group_size));
        const Code group = read(offsetof(WorkItemIds, sub_group_id));
        const Code groups = read(offsetof(WorkItemIds, sub_group_count));
        return {{"get_local_id", id({converted(lane, size_type)})},
                {"get_group_id", id({converted(group, size_type)})},
                {"get_local_range", range({converted(size, size_type)})},
                {"get_max_local_range", range({converted(most, size_type)})},
                {"get_group_range", range({converted(groups, size_type)})},
                {"get_local_linear_id", lane},
                {"get_local_linear_range", size},
                {"get_group_linear_id", group},
                {"get_group_linear_range", groups},
                {"leader", unary('!', lane)}};
    }

    const SyclIndex& object_;
    const IdReader& ids_;
};

} // namespace

SyclName::SyclName(std::string_view type) {
    if (!type.starts_with(sycl_namespace)) {
        return;
    }
    type.remove_prefix(sycl_namespace.size());
    const size_t open = std::min(type.find('<'), type.size());
    int depth = 0;
    size_t start = open + 1;
    for (size_t at = open; at < type.size(); ++at) {
        depth += static_cast<int>(type[at] == '<') - static_cast<int>(type[at] == '>');
        if (depth == 0 && at + 1 < type.size()) {
            return;
        }
        if (depth == 0 || (depth == 1 && type[at] == ',')) {
            arguments.emplace_back(trim(type.substr(start, at - start)));
            start = at + 1;
        }
    }
    family = type.substr(0, open);
}

std::optional<uint64_t> SyclName::number(size_t index) const {
    return index < arguments.size()
               ? parse_number(arguments[index].substr(0, arguments[index].find_first_of("uUlL")))
               : std::nullopt;
}

std::optional<SyclIndex> sycl_index(const SyclName& name, uint64_t size,
                                    const std::function<Code(size_t)>& word) {
    // How many ids and ranges each family holds.
    static const std::map<std::string, size_t> parts{{"id", 1},      {"range", 1},    {"item", 2},
                                                     {"group", 4},   {"nd_range", 3}, {"h_item", 6},
                                                     {"nd_item", 0}, {"sub_group", 0}};
    const auto found = parts.find(name.family);
    SyclIndex index{name.family, name.number(0).value_or(1)};
    if (found == parts.end() || index.dimensions < 1 || index.dimensions > 3) {
        return std::nullopt;
    }
    const bool has_offset = name.family == "item" && !contains(name.arguments, "false");
    const size_t count = (found->second + (has_offset ? 1 : 0)) * index.dimensions;
    if (count != 0 && size != count * size_type.bytes) {
        return std::nullopt;
    }
    while (index.words.size() < count) {
        index.words.push_back(word(index.words.size()));
    }
    return index;
}

std::vector<Code> coordinates_of(const SyclIndex& index) {
    if (index.family == "item") {
        const auto first = index.words.begin() + static_cast<long>(index.dimensions);
        return {first, first + static_cast<long>(index.dimensions)};
    }
    return index.family == "id" || index.family == "range" ? index.words : Words();
}

std::optional<IndexOrNumber> call_sycl_method(const SyclIndex& object, const std::string& method,
                                              std::optional<uint64_t> dimension,
                                              const IdReader& ids) {
    std::optional<IndexOrNumber> answer;
    if (dimension && (method == "get" || method == "operator[]")) {
        answer = object;
    } else if (const Answers all = IndexMethods(object, ids).all(); all.contains(method)) {
        answer = all.at(method);
    }
    if (!answer || !dimension) {
        return answer;
    }
    const auto* index = std::get_if<SyclIndex>(&*answer);
    if (index == nullptr || (index->family != "group" && coordinates_of(*index).empty())) {
        return std::nullopt;
    }
    if (*dimension >= index->dimensions) {
        throw Error(fmt::format("There is no dimension {}.", static_cast<int64_t>(*dimension)));
    }
    // A group's id is its last part.
    return index->family == "group" ? index->words[(3 * index->dimensions) + *dimension]
                                    : coordinates_of(*index)[*dimension];
}

std::optional<Code> call_work_item_function(const std::string& name,
                                            std::optional<uint64_t> dimension,
                                            const IdReader& ids) {
    static const std::map<std::string, size_t> by_dimension{
        {"get_global_id", offsetof(WorkItemIds, global_id)},
        {"get_local_id", offsetof(WorkItemIds, local_id)},
        {"get_group_id", offsetof(WorkItemIds, group_id)},
        {"get_global_offset", offsetof(WorkItemIds, global_offset)},
        {"get_global_size", offsetof(WorkItemIds, global_size)},
        {"get_local_size", offsetof(WorkItemIds, local_size)},
        {"get_enqueued_local_size", offsetof(WorkItemIds, enqueued_local_size)},
        {"get_num_groups", offsetof(WorkItemIds, group_count)}};
    static const std::map<std::string, size_t> plain{
        {"get_work_dim", offsetof(WorkItemIds, dimensions)},
        {"get_sub_group_id", offsetof(WorkItemIds, sub_group_id)},
        {"get_sub_group_local_id", offsetof(WorkItemIds, sub_group_local_id)},
        {"get_sub_group_size", offsetof(WorkItemIds, sub_group_size)},
        {"get_max_sub_group_size", offsetof(WorkItemIds, max_sub_group_size)},
        {"get_num_sub_groups", offsetof(WorkItemIds, sub_group_count)}};
    if (const auto found = by_dimension.find(name); found != by_dimension.end() && dimension) {
        const bool is_size = name.ends_with("_size") || name == "get_num_groups";
        return *dimension < 3 ? ids(found->second + (*dimension * size_type.bytes), size_type)
                              : constant(size_type, is_size ? 1 : 0);
    }
    if (const auto found = plain.find(name); found != plain.end() && !dimension) {
        return ids(found->second, uint_type);
    }
    if ((name == "get_global_linear_id" || name == "get_local_linear_id") && !dimension) {
        return std::get<Code>(*call_sycl_method({"nd_item", 3}, name, std::nullopt, ids));
    }
    return std::nullopt;
}

std::vector<uint64_t> lanes_named(const std::string& name, uint64_t length) {
    std::vector<uint64_t> lanes;
    if (const bool is_half = name == "lo" || name == "hi";
        is_half || name == "even" || name == "odd") {
        const uint64_t count = length == 3 ? 2 : length / 2;
        const uint64_t second = name == "hi" || name == "odd" ? 1 : 0;
        for (uint64_t index = 0; index < count; ++index) {
            lanes.push_back(is_half ? (second * count) + index : (2 * index) + second);
        }
    } else if (name.size() > 1 && (name[0] == 's' || name[0] == 'S')) {
        for (const char digit : name.substr(1)) {
            lanes.push_back(parse_number({&digit, 1}, 16).value_or(length));
        }
    } else {
        const std::string_view letters = contains("xyzw", name.substr(0, 1)) ? "xyzw" : "rgba";
        for (const char letter : name) {
            lanes.push_back(letters.find(letter));
        }
    }
    const bool valid = std::ranges::all_of(lanes, [&](uint64_t lane) { return lane < length; });
    return valid ? lanes : std::vector<uint64_t>();
}

} // namespace offload::plugin
