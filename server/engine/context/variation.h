#pragma once

#include "server/contracts/rounding.h"

#include <atomic>
#include <chrono>

namespace offload::engine {

/// Tells a varied copy how to move its results, and records what it moved.
struct Variation {
    /// Runs 0 and 1 move each result by the same amount in opposite directions, and so on in pairs.
    uint32_t run = 0;
    double gain = 1; ///< How many times further than a device may.
    /// A loop that waits for exact convergence may never end, so nothing is moved after this time.
    std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();

    std::atomic<bool> is_overdue = false;
    std::atomic<uint32_t> seen = 0; ///< A bit for each Rounded that was moved.

    [[nodiscard]] bool has_seen(Rounded operation) const {
        return ((seen >> static_cast<uint32_t>(operation)) & 1) != 0;
    }
};

} // namespace offload::engine
