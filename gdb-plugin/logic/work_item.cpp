#include "gdb-plugin/logic/work_item.h"

#include "server/base/error.h"

#include <fmt/core.h>

namespace offload::plugin {

Triple parse_id(const std::string& text) {
    const Strings parts = split(text, "(,) \t");
    Triple id{};
    bool valid = !parts.empty() && parts.size() <= id.size();
    for (size_t axis = 0; valid && axis < parts.size(); ++axis) {
        const auto number = parse_number(parts[axis]);
        valid = number.has_value();
        id[axis] = number.value_or(0);
    }
    if (!valid) {
        throw Error("\"" + text + "\" is not a work-item; give its global id as X[,Y[,Z]].");
    }
    return id;
}

std::string describe(const WorkItem& item) {
    return fmt::format("[kernel {}, work-item {}, local id {} in group {}]\n", item.kernel,
                       format_id(item.global_id), format_id(item.local_id),
                       format_id(item.group_id));
}

} // namespace offload::plugin
