#include "server/agent/session/host_lines.h"

#include "server/agent/session/host_python.h"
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

/// Names the library of a frame that has no debug info.
Place place_in(const LocateReply::Frame& frame) {
    Place place = frame.place;
    if (place.file.empty()) {
        place.function +=
            (place.function.empty() ? "" : " in ") + Path(frame.object).filename().string();
    }
    return place;
}

/// The program's calls. A script's calls take the place of its interpreter's.
std::vector<Place> calls_in(const HostStack& stack) {
    const std::vector<Place> script = python::places_of(stack);
    std::vector<Place> calls;
    const std::string* last_object = nullptr;
    for (const LocateReply::Frame& frame : frames_of(stack.addresses())) {
        if (!script.empty() && frame.object == python::interpreter()) {
            break;
        }
        const bool is_nameless = frame.place.file.empty() && frame.place.function.empty();
        const bool adds_nothing =
            is_nameless && last_object != nullptr && *last_object == frame.object;
        if (!is_system_code(frame) && !adds_nothing && frame.place.function != "_start") {
            calls.push_back(place_in(frame));
            last_object = &frame.object;
        }
    }
    calls.insert(calls.end(), script.begin(), script.end());
    return calls;
}

/// Moves a location that has no line to the line of the user's script that led to it, if any.
void move_to_script(Location& location, const HostStack& stack) {
    std::vector<Place> script = python::places_of(stack);
    if (!std::ranges::all_of(script, python::is_installed)) {
        std::erase_if(script, python::is_installed);
    }
    if (!script.empty()) {
        location.callee = std::exchange(location.place, script[0]).function;
        script.resize(std::min(script.size(), 1 + max_callers));
        location.callers.assign(script.begin() + 1, script.end());
    }
}

} // namespace

Location host_location(const HostStack& stack, std::string role) {
    if (std::optional<Location> known = known_line(stack, role)) {
        return *known;
    }
    Location location{.role = std::move(role), .stack = calls_in(stack)};
    bool found = false;
    for (const LocateReply::Frame& frame : frames_of(stack.addresses())) {
        if (is_system_code(frame)) {
            continue;
        }
        if (!std::exchange(found, true)) {
            location.place = place_in(frame);
        } else if (!frame.place.file.empty() && location.callers.size() < max_callers) {
            location.callers.push_back(frame.place);
        }
    }
    if (location.place.file.empty() && location.callers.empty()) {
        move_to_script(location, stack);
    }
    return location;
}

std::vector<Place> all_calls(const HostStack& stack) {
    std::vector<Place> calls;
    for (const LocateReply::Frame& frame : frames_of(stack.addresses())) {
        calls.push_back(frame.place);
    }
    return calls;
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
