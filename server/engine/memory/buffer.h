// What the checks know about a buffer. A Buffer is the object that the program sees. Its Storage
// describes the bytes: which are written, who used them last, and which commands in flight use
// them. A buffer and its sub-buffers are several Buffers with one Storage.
#pragma once

#include "server/contracts/finding.h"
#include "server/engine/memory/history.h"
#include "server/engine/memory/order.h"
#include "server/engine/memory/shadow.h"

namespace offload::engine {

/// A command in flight that uses some storage.
struct Use {
    CommandPointer command;
    /// The first epoch of this command, or of an earlier one whose use this one has replaced.
    Stamp since = 0;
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

    struct StampLimits {
        Stamp settled; ///< Smaller stamps are from commands that are ordered before the launch.
        Stamp complete_before; ///< Smaller stamps are from commands that are complete.
    };
    /// Records that a launch which has begun uses the storage. Transfers that are not ordered
    /// before the launch are entered in the history, so that its accesses are compared with them.
    StampLimits open_for(const Order& order, const CommandPointer& launch, bool with_history);
    /// Finds an access by a command in flight that races with an access to `span` by `later`. For
    /// an access by the host, `later` is null.
    [[nodiscard]] std::optional<Conflict> find_conflict(const Order& order, const Command* later,
                                                        Span span, bool writes) const;

    uint64_t size;
    Shadow shadow;
    /// The address of the bytes, if the host can write them at any time without an API call.
    std::byte* host_view = nullptr;
    bool had_pattern = false; ///< Some of the shadow was inferred from the pattern (see shadow.h).
    /// Where the unwritten bytes that were last copied into it came from.
    std::vector<Location> copied_from;
    /// A launch that could write it has had a NaN or an infinity that --numeric reported.
    bool may_hold_non_finite = false;

private:
    std::optional<History> history_;
    std::vector<Use> uses_;
};

/// Says which of an image's pixels have been written. The layers of an array are its last
/// dimension.
struct Pixels {
    explicit Pixels(const Size3& size) : size(size), shadow(volume(size), false) {}

    void mark_written(const Size3& origin, const Size3& region);
    void mark_all_written() { shadow.set({0, volume(size)}, shadow::written); }

    Size3 size;
    Shadow shadow; ///< It has one code for each pixel.
};

/// A buffer, a sub-buffer, an image or an allocation, as the program knows it.
struct Buffer {
    enum class Kind : uint8_t { buffer, sub_buffer, image, device, coarse, shared };

    Kind kind = Kind::buffer;
    std::shared_ptr<Storage> storage; ///< Null for an image, and once it is freed.
    uint64_t offset = 0;              ///< Where the buffer begins in the storage.
    uint64_t size = 0;
    bool readable = true; ///< Whether kernels may read it.
    bool writable = true;
    /// Its address, if it is an allocation or is made of the program's own memory.
    uintptr_t address = 0;
    const void* context = nullptr;
    const void* device = nullptr; ///< The only device that may use it; null for any.
    uint32_t maps = 0;
    bool host_atomics = false; ///< The host may share it with a running kernel, through atomics.
    bool migrates = false;     ///< The driver moves it between the host and the device on demand.
    /// It is made of memory that a sycl::buffer owns, and has to write back before the host may use
    /// it.
    bool is_owned_by_sycl = false;
    uint64_t serial = 0;   ///< Buffers are numbered in order of creation.
    bool may_leak = false; ///< A bad free has been reported, so a leak of it is not.
    HostStack created;
    std::optional<HostStack> freed;
    std::shared_ptr<Pixels> pixels; ///< Only for an image that began unwritten.

    [[nodiscard]] bool is_allocation() const { return kind >= Kind::device; }
    /// As in "a sub-buffer".
    [[nodiscard]] std::string noun() const;
};

using BufferPointer = std::shared_ptr<Buffer>;

} // namespace offload::engine
