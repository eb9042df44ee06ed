#include "server/agent/session/host_lines.h"

#include "server/agent/session/known_lines.h"
#include "server/agent/session/program.h"
#include "server/base/shared.h"
#include "server/contracts/locations.h"

#include <algorithm>

namespace offload::agent {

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

} // namespace

Location host_location(const HostStack& stack, std::string role) {
    if (std::optional<Location> known = known_line(stack, role)) {
        return *known;
    }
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

} // namespace offload::agent
