#pragma once

#include "server/contracts/finding.h"
#include "server/engine/memory/history.h"
#include "server/engine/memory/order.h"
#include "server/engine/memory/shadow.h"

namespace offload::engine {

/// A command in flight that uses some storage.
struct Use {
    CommandPointer command;
    Stamp since = 0;         ///< It also stands for the earlier launches that it follows.
    std::vector<Span> spans; ///< Empty for a launch, whose accesses are in the history.
    bool writes = false;
    bool stamped = false; ///< A transfer's spans have been copied to the history.
};

/// The bytes that a buffer and its sub-buffers share.
class Storage {
public:
    Storage(uint64_t size, bool written) : size(size), shadow(size, written) {}

    History& history();
    /// Drops the uses that are complete, and returns the rest.
    const std::vector<Use>& uses_in_flight(const Order& order);
    void add_use(const Order& order, Use use);

    struct Horizon {
        Stamp settled; ///< Stamps before this precede the launch.
        Stamp over;    ///< Stamps before this are from complete commands.
    };
    /// Readies the history for a launch that has begun, and notes its use.
    Horizon open_for(const Order& order, const CommandPointer& launch, bool with_history);
    /// The first access in flight that conflicts with this one and does not precede `later`, which
    /// is null for the host.
    [[nodiscard]] std::optional<Conflict> find_conflict(const Order& order, const Command* later,
                                                        Span span, bool writes) const;

    uint64_t size;
    Shadow shadow;
    std::byte* host_view = nullptr; ///< Set while the host can write to it unseen.
    bool had_pattern = false;       ///< Some of its shadow was inferred from its contents.
    /// Where the unwritten bytes that were last copied into it came from.
    std::vector<Location> copied_from;

private:
    std::optional<History> history_;
    std::vector<Use> uses_;
};

/// A buffer, a sub-buffer, an image or an allocation, as the program knows it.
struct Buffer {
    enum class Kind : uint8_t { buffer, sub_buffer, image, device, coarse, shared };

    Kind kind = Kind::buffer;
    std::shared_ptr<Storage> storage; ///< Null for an image, and once it is freed.
    uint64_t offset = 0;              ///< In the storage.
    uint64_t size = 0;
    bool readable = true; ///< By kernels.
    bool writable = true;
    uintptr_t address = 0; ///< Where the program has it, if it is an allocation or uses its memory.
    const void* context = nullptr;
    const void* device = nullptr; ///< The only one that may use it; null for any.
    uint32_t maps = 0;
    bool host_atomics = false; ///< The host may share it with a running kernel, through atomics.
    bool migrates = false;     ///< The driver moves it between the host and the device on demand.
    uint64_t serial = 0;       ///< In order of creation.
    bool may_leak = false;     ///< A finding has said why it is not freed.
    HostStack created;
    std::optional<HostStack> freed;

    [[nodiscard]] bool is_allocation() const { return kind >= Kind::device; }
    /// As in "a sub-buffer".
    [[nodiscard]] std::string noun() const;
};

using BufferPointer = std::shared_ptr<Buffer>;

} // namespace offload::engine
