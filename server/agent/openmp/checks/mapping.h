#pragma once

#include "server/agent/openmp/common/directive.h"
#include "server/agent/page_watch/pages.h"
#include "server/contracts/finding.h"

#include <memory>

namespace offload::agent::openmp {

using page_watch::page_size;
using page_watch::pages_of;

/// A doubt is a reason why reading a byte of a mapping would be a mistake. A byte may have several.
namespace doubt {
constexpr uint8_t unwritten = 1;    ///< The device's copy has never been written.
constexpr uint8_t host_newer = 2;   ///< The host has changed it, so the device must not read it.
constexpr uint8_t device_newer = 4; ///< A region has changed it, so the host must not read it.
constexpr uint8_t garbage = 8;      ///< It was copied to the host while it was unwritten.
constexpr uint8_t lost = 16;        ///< It was mapped again without a region's earlier change.
constexpr uint8_t on_device = unwritten | host_newer | lost;
constexpr uint8_t on_host = device_newer | garbage;
constexpr uint8_t any = on_device | on_host;
} // namespace doubt

/// A section of the host's memory with its copy on a device, or memory that is on the device alone.
class Mapping {
public:
    /// A `pointer` is the copy that LLVM's runtime makes of a global pointer, and never releases.
    enum class Origin : uint8_t { directive, allocation, declared, temporary, pointer };

    Clause clause; ///< Its `host` is 0 unless the origin is a directive or a declaration.
    Origin origin = Origin::directive;
    int32_t device = no_device;
    uintptr_t device_address = 0; ///< Under libgomp, this is the host's address.
    Location mapped;
    std::optional<Location> ended;
    Location changed;                           ///< The last region that wrote to it.
    std::shared_ptr<const Mapping> predecessor; ///< The earlier mapping whose changes were lost.
    uint64_t references = 0;                    ///< Only libgomp's mappings need this count.
    bool is_mapped_again =
        false; ///< A second directive has entered it. Only the race check sets this.

    [[nodiscard]] uint64_t size() const { return clause.size; }
    [[nodiscard]] bool is_shared() const { return device_address == clause.host; }
    [[nodiscard]] Span on_host() const {
        return {clause.host, clause.host != 0 ? clause.host + size() : 0};
    }
    [[nodiscard]] Span on_device() const { return {device_address, device_address + size()}; }
    [[nodiscard]] bool is_tracked() const { return !doubts_.empty(); }
    /// Its name, or a description.
    [[nodiscard]] std::string title() const;

    // The spans below are offsets from the start of the mapping.

    /// Starts to keep doubts about the bytes, which only a checked run needs. `host_before` is what
    /// the device's copy was made from, if that is not what the host has now.
    void track_contents(std::string host_before = {});
    /// Records that the bytes in `span` have just been copied between the host and the device.
    void synchronise(Span span, bool to_device);
    void find_host_changes();
    /// Returns whether a region has changed any bytes. If the region was not `checked`, its changes
    /// cause no doubt.
    bool find_device_changes(bool checked);
    /// Marks bytes as lost if a region changed them in the earlier mapping `before`, and the host
    /// still has the old values.
    void inherit(const std::shared_ptr<const Mapping>& before, Span span);
    /// Frees all that is not needed to check the host's reads after the mapping has ended.
    void drop_device_copy();

    /// Returns those of `doubts` that at least one byte in `span` has.
    [[nodiscard]] uint8_t doubts_in(Span span, uint8_t doubts) const;
    [[nodiscard]] bool is_all(Span span, uint8_t doubts) const;
    /// Returns a span that covers every byte with one of `doubts`, or an empty one if there is
    /// none.
    [[nodiscard]] Span extent_of(uint8_t doubts) const;
    void clear(Span span, uint8_t doubts);
    /// Whether the bytes are still what they were when they were last looked at.
    [[nodiscard]] bool device_is_unchanged(Span span) const;
    [[nodiscard]] bool host_is_unchanged(Span span) const;

private:
    void add(uint64_t offset, uint8_t doubts);
    /// Visits the parts of `span` that may have one of `doubts`.
    template <typename Visit>
    void for_each_doubtful_block(Span span, uint8_t doubts, Visit visit) const;

    std::string host_seen_;
    std::string device_seen_;
    std::vector<uint8_t> doubts_;
    std::vector<uint8_t> block_doubts_; ///< All the doubts that each block of 4 KiB may have.
};

using MappingPointer = std::shared_ptr<Mapping>;

/// New device memory is filled with this byte.
constexpr char unwritten_byte = '\xa5';

} // namespace offload::agent::openmp
