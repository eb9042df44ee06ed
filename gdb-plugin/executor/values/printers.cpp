#include "gdb-plugin/executor/values/printers.h"

#include "gdb-plugin/executor/values/layouts.h"
#include "gdb-plugin/executor/values/work_item_ids.h"

#include <algorithm>
#include <fmt/core.h>

namespace offload::plugin {

namespace {

/// gdb's limit of 200 elements holds for each row alone, so a larger grid is cut short by us.
constexpr uint64_t most_in_a_grid = 256;
constexpr uint64_t shown_of_a_large_grid = 4;

std::string coordinates_text(const Accessed::Sizes& sizes) {
    Strings numbers;
    for (const uint64_t size : sizes) {
        numbers.push_back(std::to_string(size));
    }
    return numbers.size() == 1 ? numbers[0] : "{" + join(numbers, ", ") + "}";
}

std::string coordinates_text(const SyclIndex& index) {
    Accessed::Sizes sizes;
    std::ranges::transform(coordinates_of(index), std::back_inserter(sizes), value_of);
    return coordinates_text(sizes);
}

std::string index_text(const SyclIndex& index, const IdReader& ids) {
    const auto of = [&](const char* method) {
        const auto answer = call_sycl_method(index, method, std::nullopt, ids);
        return answer ? coordinates_text(std::get<SyclIndex>(*answer)) : "0";
    };
    const auto offset = [&] {
        const std::string text = of("get_offset");
        return text.find_first_of("123456789") == std::string::npos ? "" : ", offset " + text;
    };
    if (index.family == "item") {
        return fmt::format("range {}{} = {}", of("get_range"), offset(), of("get_id"));
    }
    if (index.family == "nd_item") {
        const auto group = std::get<SyclIndex>(*call_sycl_method(index, "get_group", {}, ids));
        return fmt::format(
            "global {}, local {}, group {}", of("get_global_id"), of("get_local_id"),
            coordinates_text(std::get<SyclIndex>(*call_sycl_method(group, "get_id", {}, ids))));
    }
    if (index.family == "h_item") {
        const std::string physical = of("get_physical_local_id");
        return fmt::format("global {}, local {}{}", of("get_global_id"), of("get_local_id"),
                           physical == of("get_local_id") ? "" : ", physical local " + physical);
    }
    if (index.family == "nd_range") {
        return fmt::format("global {}, local {}{}", of("get_global_range"), of("get_local_range"),
                           offset());
    }
    if (index.family == "group") {
        return fmt::format("{} of {}, local range {}", of("get_group_id"), of("get_group_range"),
                           of("get_local_range"));
    }
    if (index.family == "sub_group") {
        return fmt::format("{} of {}, lane {} of {}", of("get_group_id"), of("get_group_range"),
                           of("get_local_id"), of("get_local_range"));
    }
    return "= " + coordinates_text(index);
}

/// Bytes are shown as numbers, and not as characters or strings.
gdb::ValueType shown_type(const gdb::ValueType& type) {
    const std::optional<Scalar> number = type.scalar();
    return number && number->bytes == 1 && type.name() != "bool" ? gdb::ValueType::of(*number)
                                                                 : type;
}

std::string grid_text(const Accessed& accessed, Accessed::Sizes index, uint64_t most) {
    if (index.size() == accessed.range.size()) {
        return gdb::Value::at(shown_type(accessed.element), accessed.address_of(index)).text();
    }
    const uint64_t length = accessed.range[index.size()];
    Strings parts;
    for (index.push_back(0); index.back() < std::min(length, most); ++index.back()) {
        parts.push_back(grid_text(accessed, index, most));
    }
    return "{" + join(parts, ", ") + (length > most ? "...}" : "}");
}

std::string accessor_heading(const SyclName& name, const Accessed& accessed) {
    static const std::map<std::string, const char*> modes{{"1024", " read"},
                                                          {"1025", " write"},
                                                          {"1026", " read_write"},
                                                          {"1027", " discard_write"},
                                                          {"1028", " discard_read_write"},
                                                          {"1029", " atomic"}};
    std::string heading = "sycl::" + name.family;
    if (name.arguments.size() > 2) {
        const auto mode = modes.find(name.arguments[2].substr(name.arguments[2].rfind(')') + 1));
        heading += mode != modes.end() ? mode->second : "";
    }
    if (!accessed.range.empty()) {
        heading += " range " + coordinates_text(accessed.range);
    }
    if (std::ranges::any_of(accessed.offset, std::identity())) {
        heading += " offset " + coordinates_text(accessed.offset);
    }
    return heading;
}

gdb::Printed print_accessor(const SyclName& name, const Accessed& accessed) {
    const std::string heading = accessor_heading(name, accessed);
    const gdb::ValueType element = shown_type(accessed.element);
    const Accessed::Sizes& range = accessed.range;
    if (range.size() == 1) {
        return {heading, range[0], [=](uint64_t index) {
                    return gdb::Value::at(element, accessed.address_of({index}));
                }};
    }
    const bool is_small =
        accessed.count() <= most_in_a_grid && std::ranges::all_of(range, [](uint64_t length) {
            return length > 0 && length <= most_in_a_grid;
        });
    // Each child is an array, so that an editor can expand it. A plane with gaps is none.
    if (is_small &&
        (range.size() == 2 || (range.size() == 3 && range[2] == accessed.memory_range[2]))) {
        const gdb::ValueType row = element.array(range.back());
        const gdb::ValueType child = range.size() == 2 ? row : row.array(range[1]);
        return {heading, range[0], [=](uint64_t index) {
                    return gdb::Value::at(child, accessed.address_of({index}));
                }};
    }
    return {heading + " = " +
            grid_text(accessed, {}, is_small ? most_in_a_grid : shown_of_a_large_grid)};
}

} // namespace

std::optional<gdb::Printed> print_sycl_value(const Agent& agent, const gdb::Value& value) {
    const gdb::ValueType type = value.type();
    const SyclName name(type.name());
    if (name.family.empty()) {
        return std::nullopt;
    }
    if (narrowness_of(type) != Narrow::no) {
        return gdb::Printed{fmt::format("{:.5g}", static_cast<double>(number_of(value)))};
    }
    if (const std::optional<SyclIndex> index = index_in(value)) {
        const bool needs_work_item = index->words.empty() || index->family == "group";
        if (needs_work_item && !agent.work_item()) {
            return std::nullopt;
        }
        return gdb::Printed{"sycl::" + name.family + " " + index_text(*index, ids_in_focus(agent))};
    }
    if (const std::vector<gdb::Value> elements = elements_of(value); !elements.empty()) {
        const gdb::ValueType shown = shown_type(elements[0].type());
        return gdb::Printed{"", elements.size(), [=](uint64_t index) {
                                return shown.size() == 1 ? elements[index].as(shown)
                                                         : elements[index];
                            }};
    }
    if (const std::optional<Accessed> accessed = Accessed::of(value)) {
        return print_accessor(name, *accessed);
    }
    return std::nullopt;
}

} // namespace offload::plugin
