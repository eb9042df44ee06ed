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

/// Counts the strides of each class. A stride is the distance between two successive addresses.
struct Strides {
    struct Constant {
        int64_t bytes = 0;
        uint64_t count = 0;
    };

    std::array<uint64_t, 4> counts{};    ///< Indexed by StrideClass.
    std::array<Constant, 4> constants{}; ///< The commonest constant strides, most frequent first.

    void merge(const Strides& other);
    [[nodiscard]] uint64_t total() const;
    [[nodiscard]] double share(StrideClass kind) const;
    [[nodiscard]] StrideClass commonest() const;
};

/// One request, kept as an example to draw. A request is an access that neighbouring work-items,
/// called lanes, make together. The offsets count from the start of the buffer.
struct Sample {
    uint64_t lanes = 0;
    uint64_t wasted = 0;
    std::array<uint64_t, 32> offsets{};

    [[nodiscard]] bool tells_more_than(const Sample& other) const {
        return std::pair(lanes, wasted) > std::pair(other.lanes, other.wasted);
    }
};

/// This is stored byte for byte, so its layout is part of the result format. If only some
/// work-groups were traced, the totals are estimates for the whole launches.
struct Measures {
    uint64_t launches = 0;
    uint64_t sampled_launches = 0;
    uint64_t accesses = 0;
    uint64_t footprint = 0; ///< The most distinct bytes that one launch touched.
    /// The bytes of all the cache lines that were fetched. For local memory, the bytes of all the
    /// passes over the banks.
    uint64_t fetched = 0;
    /// The part of `fetched` that the kernel asked for. For local memory, the passes that even the
    /// best layout would need.
    uint64_t used = 0;
    uint64_t wasted = 0;
    uint64_t worst_ways = 0;
    Strides across_items;
    Strides across_iterations;
    Sample sample;

    void merge(const Measures& other);
};

/// One load or store in the source, with its measures for one buffer.
struct Pattern {
    Location location;
    uint32_t column = 0;
    AccessKind kind = AccessKind::read;
    uint32_t bytes = 0;
    bool is_member = false;
    bool is_indirect = false;
    std::string buffer;
    MemorySpace space = MemorySpace::global;
    std::string annotation; ///< The name of the annotation that the host was in.
    Measures measures;
    std::vector<uint32_t> ranks;

    [[nodiscard]] std::string identity() const;
};

} // namespace offload
