#pragma once

#include "server/base/span.h"
#include "server/capture/file.h"

namespace offload::agent::replay {

/// An allocation cannot go where it was, because this process has something else there.
class AddressTaken : public Error {
public:
    using Error::Error;
};

/// A capture's blocks in this process. Each allocation is at the address that it had in the
/// program, so that stored pointers are still valid.
class Memory {
public:
    /// Throws AddressTaken, or another Error.
    explicit Memory(const capture::Reader& file);

    [[nodiscard]] const std::vector<std::byte*>& contents() const { return contents_; }

private:
    struct Unmap {
        size_t bytes;
        void operator()(std::byte* start) const;
    };

    /// The address may be 0 for any. Returns null if it fails.
    std::byte* map(uint64_t address, uint64_t bytes);
    void map_allocations(const capture::Capture& capture);

    std::vector<std::unique_ptr<std::byte, Unmap>> mappings_;
    std::vector<std::byte*> contents_;
};

/// Starts this program again with its own code and data at other addresses. It returns only if that
/// has been tried often enough.
void start_again_elsewhere(char** argv);

} // namespace offload::agent::replay
