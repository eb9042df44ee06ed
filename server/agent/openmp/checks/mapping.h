#pragma once

#include "server/agent/openmp/common/directive.h"
#include "server/agent/page_watch/pages.h"
#include "server/contracts/finding.h"

#include <memory>

namespace offload::agent::openmp {

using page_watch::page_size;
using page_watch::pages_of;

/// What is wrong with a byte of a mapping. A byte may have several of these.
namespace doubt {
constexpr uint8_t unwritten = 1;    ///< On the device.
constexpr uint8_t host_newer = 2;   ///< So the device must not read it.
constexpr uint8_t device_newer = 4; ///< So the host must not.
constexpr uint8_t garbage = 8;      ///< Unwritten, and then copied to the host.
constexpr uint8_t lost = 16;        ///< Copied from the host after a region's change was dropped.
constexpr uint8_t on_device = unwritten | host_newer | lost;
constexpr uint8_t on_host = device_newer | garbage;
constexpr uint8_t any = on_device | on_host;
} // namespace doubt

/// A section of the host's memory with its copy on a device, or memory that is on the device alone.
class Mapping {
public:
    enum class Origin : uint8_t { directive, allocation, declared, temporary };

    Clause clause; ///< Its `host` is 0 unless the origin is a directive or a declaration.
    Origin origin = Origin::directive;
    int32_t device = no_device;
    uintptr_t device_address = 0; ///< The host's own, under libgomp.
    Location mapped;
    std::optional<Location> ended;
    Location changed;                          ///< The last region that wrote to it.
    std::shared_ptr<const Mapping> forerunner; ///< Whose changes were lost.
    uint64_t references = 0;                   ///< Under libgomp, which counts none.

    [[nodiscard]] uint64_t size() const { return clause.size; }
    [[nodiscard]] bool is_shared() const { return device_address == clause.host; }
    [[nodiscard]] Span on_host() const {
        return {clause.host, clause.host != 0 ? clause.host + size() : 0};
    }
    [[nodiscard]] Span on_device() const { return {device_address, device_address + size()}; }
    [[nodiscard]] bool is_tracked() const { return !doubts_.empty(); }
    /// Its name, or a description.
    [[nodiscard]] std::string title() const;

    // All spans from here on are offsets.

    /// Starts to follow its contents. `host_before` is what the device's copy was made from.
    void track_contents(std::string host_before = {});
    /// The two copies have just been made the same here.
    void synchronise(Span span, bool to_device);
    void find_host_changes();
    /// Returns whether there were any. If the region was not `checked`, they cause no doubt.
    bool find_device_changes(bool checked);
    /// Takes over the doubts about what the host has kept of `before`.
    void inherit(const std::shared_ptr<const Mapping>& before, Span span);
    /// Forgets all but what the host's reads need.
    void let_device_go();

    /// Those of `doubts` that some byte has.
    [[nodiscard]] uint8_t doubts_in(Span span, uint8_t doubts) const;
    [[nodiscard]] bool is_all(Span span, uint8_t doubts) const;
    /// From the first to the last byte that has one of them; empty if none has.
    [[nodiscard]] Span extent_of(uint8_t doubts) const;
    void clear(Span span, uint8_t doubts);
    /// Whether the bytes are still what they were when they were last looked at.
    [[nodiscard]] bool device_is_unchanged(Span span) const;
    [[nodiscard]] bool host_is_unchanged(Span span) const;

private:
    void add(uint64_t offset, uint8_t doubts);
    /// Visits the parts of `span` that may have one of `doubts`.
    template <typename Visit> void for_each_suspect(Span span, uint8_t doubts, Visit visit) const;

    std::string host_seen_;
    std::string device_seen_;
    std::vector<uint8_t> doubts_;
    std::vector<uint8_t> block_doubts_; ///< For each page's worth, all that its bytes may have.
};

using MappingPointer = std::shared_ptr<Mapping>;

/// Fills device memory that is new.
constexpr char unwritten_byte = '\xa5';
/// Empty if the memory is gone.
std::string read_host(Span span);

} // namespace offload::agent::openmp
