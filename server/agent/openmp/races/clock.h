// Says which stretches of a region's execution are ordered before a point in it.
#pragma once

#include "server/base/span.h"

#include <vector>

namespace offload::agent::openmp::races {

/// Names a stretch of execution in which nothing synchronises. The upper bits are its track, which
/// belongs to one thread, and the lower bits count along that track.
using Moment = uint64_t;
constexpr unsigned track_bits = 11;
constexpr unsigned time_bits = 25;

/// A set of moments. A vector clock would need an entry for each iteration and each task, whereas
/// their moments form a few long runs.
///
/// Where a track has too many runs, the oldest gap is filled. That can hide a race, but can never
/// invent one.
class Clock {
public:
    static constexpr size_t runs_per_track = 8;

    [[nodiscard]] bool knows(Moment moment) const;
    void add(Span run);
    void merge(const Clock& other);
    void clear() { runs_.clear(); }

private:
    std::vector<Span> runs_; ///< They are sorted, and none touches another.
};

} // namespace offload::agent::openmp::races
