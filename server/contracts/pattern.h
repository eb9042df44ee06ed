// What `gdb-offload access` measures at one load or store.
#pragma once

#include "server/contracts/finding.h"

namespace offload {

// The model of a device's memory.
constexpr uint64_t cache_line_bytes = 64;
constexpr uint64_t bank_count = 32;
constexpr uint64_t bank_bytes = 4;

enum class StrideClass : uint8_t { uniform, unit, constant, irregular };
enum class MemorySpace : uint8_t { global, local, constant };

const char* name_of(StrideClass kind);
const char* name_of(MemorySpace space);
const char* name_of(AccessKind kind);

/// How often each kind of step occurs between two addresses.
struct Strides {
    struct Constant {
        int64_t bytes = 0;
        uint64_t count = 0;
    };

    std::array<uint64_t, 4> counts{};    ///< By StrideClass.
    std::array<Constant, 4> constants{}; ///< The commonest first.

    void merge(const Strides& other);
    [[nodiscard]] uint64_t total() const;
    [[nodiscard]] double share(StrideClass kind) const;
    [[nodiscard]] StrideClass commonest() const;
};

/// The addresses of one request, from the start of their buffer.
struct Sample {
    uint64_t lanes = 0;
    uint64_t wasted = 0;
    std::array<uint64_t, 32> offsets{};

    [[nodiscard]] bool tells_more_than(const Sample& other) const {
        return std::pair(lanes, wasted) > std::pair(other.lanes, other.wasted);
    }
};

/// It is stored as it is, so its layout is part of the result format. The totals stand for whole
/// launches, even where only some of their groups were traced.
struct Measures {
    uint64_t launches = 0;
    uint64_t sampled_launches = 0;
    uint64_t accesses = 0;
    uint64_t footprint = 0; ///< The most that one launch touched.
    /// Bytes of cache lines; for local memory, of passes over the banks.
    uint64_t fetched = 0;
    /// The part of that which was asked for; for local memory, the passes that no layout can save.
    uint64_t used = 0;
    uint64_t wasted = 0;
    uint64_t worst_ways = 0;
    Strides across_items;
    Strides across_iterations;
    Sample sample;

    void merge(const Measures& other);
};

struct Pattern {
    Location location;
    uint32_t column = 0;
    AccessKind kind = AccessKind::read;
    uint32_t bytes = 0;
    bool is_member = false;
    bool is_indirect = false;
    std::string buffer;
    MemorySpace space = MemorySpace::global;
    std::string annotation; ///< The name of the site that the host was in.
    Measures measures;
    std::vector<uint32_t> ranks;

    [[nodiscard]] std::string identity() const;
};

} // namespace offload
