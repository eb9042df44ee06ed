#pragma once

#include "server/agent/core/host_frame.h"
#include "server/agent/core/program.h"

#include <array>
#include <bit>

namespace offload::agent {

using Size3 = std::array<uint64_t, 3>;

struct Range {
    uint32_t dimensions = 1;
    Size3 global{1, 1, 1};
    Size3 local{1, 1, 1};
    Size3 offset{};
    uint32_t sub_group_size = 0;    ///< 0 makes the whole group one sub-group.
    bool sub_groups_by_row = false; ///< Each row of the group starts a new sub-group.
};

/// Local memory is given by size. Everything else is bytes: a pointer's, for a buffer or an image.
struct Argument {
    std::string bytes;
    uint64_t local_bytes = 0;

    template <typename Value> static Argument of(const Value& value) {
        const auto bytes = std::bit_cast<std::array<char, sizeof(std::array<Value, 1>)>>(value);
        return {std::string(bytes.data(), bytes.size()), 0};
    }
};

/// A launch in terms of no particular API, with all its memory reachable from the host.
struct Launch {
    Program::Slot* kernel = nullptr;
    Range range;
    std::vector<Argument> arguments;
    HostFrame host;
    bool deferred = false; ///< The host has moved on, so only `host.pc` still means anything.
};

} // namespace offload::agent
