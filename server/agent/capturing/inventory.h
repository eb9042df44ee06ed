#pragma once

#include "server/agent/host_model/runtime_allocations.h"
#include "server/capture/file.h"
#include "server/engine/engine.h"

namespace offload::agent {

/// All the memory that a launch can reach as it begins: its blocks, and the allocations to which
/// they and its arguments hold pointers.
class Inventory {
public:
    using Allocations = std::map<uintptr_t, Allocation>;

    /// `tracked` is null unless the launch is checked. Only then is it known what is unwritten.
    Inventory(const Launch& launch, engine::Contents contents, const engine::TrackedLaunch* tracked,
              const Allocations& allocations);

    /// The blocks as they are whenever the sources are called.
    [[nodiscard]] std::vector<capture::BlockInput> input() const;
    /// It lacks the program's files and the host's lines.
    [[nodiscard]] const capture::Capture& outline() const { return capture_; }
    [[nodiscard]] const std::vector<std::byte*>& contents() const { return contents_; }
    [[nodiscard]] bool has_allocation(const engine::Buffer& allocation) const;
    /// Has the checks take all of the blocks for written, which frees their shadows' memory.
    void forget_shadows() const;

    /// Adds what takes time to find out: the program's files, and the host's lines. The launch must
    /// be checked. Throws Error.
    [[nodiscard]] capture::Capture describe(capture::Capture::Maker maker) const;

private:
    /// What the checker knows about a block.
    struct Known {
        engine::BufferPointer allocation;
        std::shared_ptr<engine::Storage> storage;
        uint64_t offset = 0; ///< Where the block begins in the storage.
    };

    void add_block(const Block& block, std::byte* bytes);
    void add_allocation(const engine::BufferPointer& allocation);
    void add_pointed_to(const Span& span, const Allocations& allocations);
    void add_argument(const Launch& launch, size_t index);
    void follow_pointers(const Allocations& allocations);

    const engine::TrackedLaunch* tracked_;
    const engine::LoadedKernel& kernel_;
    capture::Capture capture_;
    std::vector<std::byte*> contents_;
    std::vector<Known> known_;
};

} // namespace offload::agent
