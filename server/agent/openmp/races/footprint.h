// What one directive read, wrote and copied.
#pragma once

#include "server/agent/openmp/checks/mapping.h"

namespace offload::agent::openmp::races {

/// Names a mapping's bytes by their device and their address on the host. Two regions that nothing
/// orders may share a mapping in one run and not in another, and this name is the same in both.
inline Span name_of_bytes(const Mapping& mapping, Span on_device) {
    constexpr unsigned address_bits = 48;
    const uint64_t first = mapping.clause.host != 0 ? mapping.clause.host : mapping.device_address;
    const uint64_t shift =
        (static_cast<uint64_t>(mapping.device) << address_bits) + first - mapping.device_address;
    return {on_device.begin + shift, on_device.end + shift};
}

/// Neighbouring bytes that one instruction of a region accessed.
struct Touch {
    Span bytes; ///< As `name_of_bytes` gives them.
    uintptr_t pc = 0;
    bool writes = false;
    bool is_atomic = false;
    const Mapping* mapping = nullptr;
};

struct Copy {
    MappingPointer mapping;
    Span on_device;
    bool to_device = false;
};

struct Footprint {
    Directive directive;
    std::vector<Touch> touches;           ///< They are sorted, and do not overlap.
    std::vector<MappingPointer> mappings; ///< Those that the touches point to.
    std::vector<Copy> copies;
};

} // namespace offload::agent::openmp::races
