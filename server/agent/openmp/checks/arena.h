#pragma once

#include "server/agent/openmp/checks/mapping.h"
#include "server/base/shared.h"

namespace offload::agent::openmp {

/// Provides the devices' memory in a checked run. Each block has pages of its own, between gaps
/// that fault. The same memory is mapped again at a fixed distance, and that second mapping, the
/// twin, is never protected.
class Arena {
public:
    /// Returns null if the system does not give us enough address space.
    static Arena* instance();

    /// Returns 0 if there is no room.
    uintptr_t allocate(uint64_t size);
    /// Returns false if the block is not one of ours.
    bool release(uintptr_t block);
    [[nodiscard]] bool holds(uintptr_t address) const { return address - begin_ < bytes; }
    [[nodiscard]] uintptr_t distance_to_twin() const { return twin_ - begin_; }

private:
    static constexpr uint64_t bytes = uint64_t{1} << 37;

    struct Blocks {
        std::map<uintptr_t, Span> pages; ///< The pages of each block, by its address.
        uintptr_t next = 0;              ///< Where to look for room, or 0 before the first block.
    };

    Arena(uintptr_t begin, uintptr_t twin) : begin_(begin), twin_(twin) {}

    uintptr_t begin_;
    uintptr_t twin_;
    Shared<Blocks> blocks_;
};

/// The bytes at `address`, or their twins if they are in the arena. The agent reads device memory
/// through this, because a fault while it holds the mappings' lock could not be handled.
const char* readable_at(uintptr_t address);

/// Makes the pages readable and writable, or takes all rights away.
void set_open(Span pages, bool open);

} // namespace offload::agent::openmp
