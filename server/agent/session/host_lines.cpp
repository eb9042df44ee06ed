#include "server/agent/session/host_lines.h"

#include "server/agent/session/program.h"
#include "server/base/shared.h"
#include "server/contracts/locations.h"
#include "server/engine/executor/work_group.h"

#include <algorithm>

namespace offload::agent::checks {

namespace {

constexpr size_t max_callers = 2;
using Frames = std::vector<LocateReply::Frame>;

const Frames& frames_of(std::span<const uintptr_t> stack) {
    static auto& all = lasting<Shared<std::map<std::vector<uintptr_t>, Frames>>>();
    const auto known = all.lock();
    const auto [entry, fresh] = known->try_emplace({stack.begin(), stack.end()});
    if (!fresh) {
        return entry->second;
    }
    LocateRequest request;
    for (const uintptr_t address : stack) {
        const LoadedObject object = object_at(address);
        std::error_code ignored;
        if (!path_ends_with(object.name, agent_library)) {
            request.stack.push_back(
                {std::filesystem::canonical(*object.name != '\0' ? object.name : "/proc/self/exe",
                                            ignored),
                 address - object.bias});
        }
    }
    try {
        entry->second = decode<LocateReply>(ask_server(request).await_reply()).frames;
    } catch (const std::exception&) {
        // Without the server, addr2line can still make sense of these.
        for (const LocateRequest::Address& at : request.stack) {
            entry->second.push_back(
                {{.function = "byte " + std::to_string(at.address)}, at.object});
        }
    }
    return entry->second;
}

bool is_system_code(const LocateReply::Frame& frame) {
    const std::string library = Path(frame.object).filename();
    const std::string& file = frame.place.file;
    return is_runtime_library(library) || library.starts_with("libc.so") ||
           library.starts_with("libstdc++") || library.starts_with("libgfortran") ||
           library.starts_with("libclang_rt") || is_library_header(file) ||
           file.starts_with("/usr/include/") || is_opencl_header(file) ||
           (file.empty() && frame.place.function.starts_with("sycl::"));
}

Size3 global_id(const Command& launch, Stamp stamp) {
    const Range& range = launch.range;
    const Size3 group = unflatten(launch.groups.group_at(stamp), group_count(range));
    Size3 id{};
    Size3 size{};
    for (size_t axis = 0; axis < id.size(); ++axis) {
        id[axis] = group[axis] * range.local[axis];
        size[axis] = std::min(range.local[axis], range.global[axis] - id[axis]);
    }
    const Size3 local = unflatten(item_of(stamp), size);
    for (size_t axis = 0; axis < id.size(); ++axis) {
        id[axis] += range.offset[axis] + local[axis];
    }
    return id;
}

} // namespace

Location host_location(const HostStack& stack, std::string role) {
    Location location{.role = std::move(role)};
    bool found = false;
    for (const LocateReply::Frame& frame : frames_of(stack.addresses())) {
        if (is_system_code(frame)) {
            continue;
        }
        if (!std::exchange(found, true)) {
            location.place = frame.place;
            if (frame.place.file.empty()) {
                location.place.function += (frame.place.function.empty() ? "" : " in ") +
                                           Path(frame.object).filename().string();
            }
        } else if (!frame.place.file.empty() && location.callers.size() < max_callers) {
            location.callers.push_back(frame.place);
        }
    }
    return location;
}

Place place_at(uintptr_t address) {
    const Frames& frames = frames_of({&address, 1});
    return frames.empty() ? Place{} : frames[0].place;
}

bool is_runtimes_own(const HostStack& stack) {
    std::string entry_point;
    for (const LocateReply::Frame& frame : frames_of(stack.addresses())) {
        if (!is_system_code(frame)) {
            break;
        }
        if (is_sycl_library(frame.object)) {
            entry_point = frame.place.function + " ";
        }
        if (contains(frame.place.file, "reduction") ||
            contains(frame.place.function, "reduction")) {
            return true;
        }
    }
    return !entry_point.empty() &&
           !contains(entry_point.substr(0, entry_point.find('(')), "alloc") &&
           !contains(entry_point, "::free(");
}

Location location_of(const Command& command, const Conflict& conflict) {
    constexpr std::array roles{"read", "write", "atomic write"};
    const std::string role = roles.at(static_cast<size_t>(conflict.kind));
    if (command.kernel == nullptr) {
        return host_location(command.stack,
                             command.is_mapping ? "mapped" : role + " by " + command.name);
    }
    Location location{command.manifest->sites.at(site_of(conflict.stamp)).place, role,
                      command.kernel->display_name};
    if (conflict.by_another) {
        location.role = "another work-item's " + role;
    } else {
        location.work_item = global_id(command, conflict.stamp);
    }
    return location;
}

std::vector<Location> life_of(const Buffer& buffer, const std::string& name) {
    std::vector<Location> life;
    if (buffer.freed) {
        life.push_back(
            host_location(*buffer.freed, name + (buffer.is_allocation() ? " freed" : " released")));
    }
    life.push_back(host_location(buffer.created, name + " created"));
    return life;
}

std::string title_of(const Command& command) {
    return command.kernel == nullptr ? command.name
                                     : "launch " + std::to_string(command.number) + " (" +
                                           command.kernel->display_name + ")";
}

const char* verb(bool writes) {
    return writes ? "wrote" : "read";
}

} // namespace offload::agent::checks
