#pragma once

#include "server/agent/openmp/checks/mapping.h"
#include "server/base/shared.h"

#include <deque>

namespace offload::agent::openmp {

/// The table of what is mapped to the devices, and of the mappings that ended most recently.
class Mappings {
public:
    using ByAddress = std::map<uintptr_t, MappingPointer>;

    void add(const MappingPointer& mapping);
    /// `by` is the directive that ends the mapping, or null for omp_target_free.
    void remove(uintptr_t device_address, const Directive* by);
    /// Records that bytes have been copied to or from the device's memory at `span`.
    void transfer(Span span, bool to_device);
    void begin_region(const Directive& region);
    /// `saw_reads` says that the region's reads were checked one by one, even under libgomp.
    void end_region(const Directive& region, bool checked, bool saw_reads);
    void report_leaks() const;

    /// The keys are addresses on the device.
    [[nodiscard]] const ByAddress& present() const { return present_; }
    /// The mappings that ended most recently, oldest first.
    [[nodiscard]] const std::deque<MappingPointer>& ended() const { return ended_; }
    [[nodiscard]] MappingPointer at(uintptr_t device_address) const;
    /// The mappings on the region's device, in the order of their addresses there.
    [[nodiscard]] std::vector<MappingPointer> reached_by(const Directive& region) const;

private:
    void show();

    ByAddress present_;
    std::deque<MappingPointer> ended_;
    std::vector<MappingRecord> records_;
    /// Under libgomp, the findings that wait until their mapping ends, by its address. We drop one
    /// if the host sends its change after all.
    std::map<uintptr_t, Finding> suspected_;
};

/// The lock also protects every Mapping. The adapter's locks are taken in this order: the exclusive
/// call, the images, the watch on the device or the host, the mappings, and the arena. No thread
/// calls the runtime or runs a region while it holds any but the first.
Shared<Mappings>& mappings();

} // namespace offload::agent::openmp
