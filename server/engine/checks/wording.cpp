#include "server/engine/checks/wording.h"

namespace offload::engine {

Size3 global_id_in(const Range& range, uint64_t group_index, uint64_t item) {
    const Size3 group = unflatten(group_index, range.groups());
    Size3 id{};
    Size3 size{};
    for (size_t axis = 0; axis < id.size(); ++axis) {
        id[axis] = group[axis] * range.local[axis];
        size[axis] = std::min(range.local[axis], range.global[axis] - id[axis]);
    }
    const Size3 local = unflatten(item, size);
    for (size_t axis = 0; axis < id.size(); ++axis) {
        id[axis] += range.offset[axis] + local[axis];
    }
    return id;
}

bool is_by_copy(const Command& launch, Stamp stamp) {
    return item_of(stamp) >= volume(launch.range.local);
}

Location location_of(const Command& command, const Conflict& conflict, Reporter& reporter) {
    constexpr std::array roles{"read", "write", "atomic write"};
    const std::string role = roles.at(static_cast<size_t>(conflict.kind));
    if (command.kernel == nullptr) {
        return reporter.locate(command.stack,
                               command.is_mapping ? "mapped" : role + " by " + command.name);
    }
    Location location{command.manifest->sites.at(site_of(conflict.stamp)).place, role,
                      command.kernel->display_name};
    if (is_by_copy(command, conflict.stamp)) {
        location.role = "an asynchronous copy's " + role;
    } else if (conflict.by_another) {
        location.role = "another work-item's " + role;
    } else {
        location.work_item = global_id_in(command.range, command.groups.group_at(conflict.stamp),
                                          item_of(conflict.stamp));
    }
    return location;
}

Location creation_of(const Buffer& buffer, std::string role, Reporter& reporter) {
    Location location = reporter.locate(buffer.created, std::move(role));
    location.is_creation = true;
    return location;
}

std::vector<Location> life_of(const Buffer& buffer, const std::string& name, Reporter& reporter) {
    std::vector<Location> life;
    if (buffer.freed) {
        life.push_back(reporter.locate(*buffer.freed,
                                       name + (buffer.is_allocation() ? " freed" : " released")));
    }
    life.push_back(creation_of(buffer, name + " created", reporter));
    return life;
}

std::string title_of(const Command& command) {
    return command.kernel == nullptr ? command.name
                                     : "launch " + std::to_string(command.number) + " (" +
                                           command.kernel->display_name + ")";
}

std::string name_of_pixel(std::span<const int32_t> position, const std::string& image) {
    Strings numbers;
    for (const int32_t number : position) {
        numbers.push_back(std::to_string(number));
    }
    return "pixel (" + join(numbers, ",") + ") of " + image;
}

const char* verb(bool writes) {
    return writes ? "wrote" : "read";
}

} // namespace offload::engine
