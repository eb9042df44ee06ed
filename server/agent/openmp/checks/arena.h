#pragma once

#include "server/agent/openmp/checks/mapping.h"

namespace offload::agent::openmp {

/// The devices' memory in a checked run. Each block has pages of its own, between gaps that fault.
/// All of it is there a second time, unprotected, at a fixed distance.
class Arena {
public:
    /// Null if the system does not allow it.
    static Arena* instance();

    /// 0 if there is no room.
    uintptr_t allocate(uint64_t size);
    /// Returns false if the block is not one of ours.
    bool release(uintptr_t block);
    [[nodiscard]] bool holds(uintptr_t address) const { return address - begin_ < bytes; }
    [[nodiscard]] uintptr_t distance_to_twin() const { return twin_ - begin_; }

private:
    static constexpr uint64_t bytes = uint64_t{1} << 37;

    Arena(uintptr_t begin, uintptr_t twin) : begin_(begin), twin_(twin), next_(begin) {}

    uintptr_t begin_;
    uintptr_t twin_;
    uintptr_t next_;
    std::map<uintptr_t, Span> blocks_; ///< Their pages.
};

void set_open(Span pages, bool open);

} // namespace offload::agent::openmp
