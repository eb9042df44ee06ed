#pragma once

#include "server/agent/openmp/checks/mapping.h"

#include <deque>

namespace offload::agent::openmp {

/// What is mapped. Contents are followed only in a checked run. Each function takes lock_world.
class Mappings {
public:
    using ByAddress = std::map<uintptr_t, MappingPointer>;

    void add(const MappingPointer& mapping, std::string host_before = {});
    /// `by` is null if the program has freed it itself.
    void remove(uintptr_t device_address, const Directive* by);
    /// Bytes have been copied to or from the device's memory at `span`.
    void transfer(Span span, bool to_device);
    void begin_region(const Directive& region);
    void end_region(bool checked);
    void report_leaks() const;

    /// By their addresses on the device.
    [[nodiscard]] const ByAddress& present() const { return present_; }
    /// The latest that have ended, oldest first.
    [[nodiscard]] const std::deque<MappingPointer>& ended() const { return ended_; }
    [[nodiscard]] MappingPointer at(uintptr_t device_address) const;

private:
    void show();
    [[nodiscard]] std::vector<MappingPointer> reached_by(const Directive& region) const;

    ByAddress present_;
    std::deque<MappingPointer> ended_;
    std::vector<MappingRecord> records_;
    const Directive* region_ = nullptr;
    /// Under libgomp: stale uses that an update may yet excuse, by the mapping's address.
    std::map<uintptr_t, Finding> suspected_;
};

Mappings& mappings();

} // namespace offload::agent::openmp
