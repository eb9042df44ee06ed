// Adds up the strides, the cost and the touched bytes of each access in a kernel's source.
#pragma once

#include "server/base/pages.h"
#include "server/engine/patterns/requests.h"

namespace offload::engine::patterns {

/// Memory that a launch can reach.
struct Area {
    uint64_t begin = 0;
    uint64_t size = 0;
    std::string name;
    MemorySpace space = MemorySpace::global;
    bool ignored = false; ///< It turned out to be private memory, which is not reported.
    /// Its position among the parameters and variables, if it is one of those.
    std::optional<uint64_t> position;

    [[nodiscard]] bool holds(uint64_t address) const { return address - begin < size; }
};

/// Sorts the steps between addresses into none, one element, a constant stride and irregular ones.
/// A stride counts as constant if it makes up two thirds of the steps that are neither none nor one
/// element. A majority vote finds such a stride without storing the steps.
class StrideCounter {
public:
    explicit StrideCounter(int64_t unit) : unit_(unit) {}

    void add(int64_t bytes, uint64_t count) {
        if (bytes == 0 || bytes == unit_) {
            (bytes == 0 ? uniform_ : units_) += count;
            return;
        }
        others_ += count;
        if (bytes == leader_.bytes) {
            leader_.count += count;
            lead_ += count;
            return;
        }
        rival_ = {bytes, count + (bytes == rival_.bytes ? rival_.count : 0)};
        if (count > lead_) {
            std::swap(leader_, rival_);
        }
        lead_ = count > lead_ ? count - lead_ : lead_ - count;
    }

    void add(const StrideCounter& other);
    [[nodiscard]] Strides result() const;

private:
    int64_t unit_;
    uint64_t uniform_ = 0;
    uint64_t units_ = 0;
    uint64_t others_ = 0;
    uint64_t lead_ = 0;
    Strides::Constant leader_;
    Strides::Constant rival_;
};

/// The bytes of an area that have been touched, as a bit for each grain.
class Footprint {
public:
    Footprint(uint64_t size, uint32_t grain)
        : shift_(std::countr_zero(grain)), words_((size >> shift_) / 64 + 1), bits_(words_) {}

    void add(uint64_t offset, uint64_t bytes) {
        const uint64_t end = (offset + bytes) >> shift_;
        if (const uint64_t grain = offset >> shift_; end == grain + 1) {
            uint64_t& word = bits_[grain / 64];
            grains_ += ~word >> (grain % 64) & 1;
            word |= uint64_t{1} << (grain % 64);
            return;
        }
        for (uint64_t grain = offset >> shift_; grain < end;) {
            const uint64_t count = std::min(end, (grain | 63) + 1) - grain;
            const uint64_t touched = (UINT64_MAX >> (64 - count)) << (grain % 64);
            if (const uint64_t fresh = touched & ~bits_[grain / 64]; fresh != 0) {
                grains_ += fresh == touched ? count : std::popcount(fresh);
                bits_[grain / 64] |= fresh;
            }
            grain += count;
        }
    }

    void add(const Footprint& other);
    [[nodiscard]] uint64_t bytes() const { return grains_ << shift_; }

private:
    int shift_;
    uint64_t words_;
    Pages<uint64_t> bits_;
    uint64_t grains_ = 0;
};

/// What one access of the source has done to one area during a launch.
struct Tally {
    Tally(const TracedAccess& traced, const Area& reached)
        : access(traced), area(reached), across_items(access.bytes),
          across_iterations(access.bytes), footprint(area.size + access.bytes, access.grain) {}

    /// Adds what another thread has tallied for the same access and area.
    void add(const Tally& other);
    /// `scale` is the number of the launch's groups divided by the number that were traced.
    [[nodiscard]] Measures measures(double scale) const;

    const TracedAccess& access;
    const Area& area;
    StrideCounter across_items;
    StrideCounter across_iterations;
    Footprint footprint;
    uint64_t compared = 0; ///< Accesses that were matched with their neighbours'.
    uint64_t uncompared = 0;
    Cost cost;
    uint64_t worst_ways = 0;
    Sample sample;
    uint64_t sample_group = 0; ///< The work-group that the sample is from.
};

} // namespace offload::engine::patterns
