#pragma once

#include <cstdint>
#include <vector>

namespace offload::engine {

/// The way by which a work-item came to a sub-group collective: the calls and the loops that it is
/// in, from the outermost on, and how many rounds of each loop it has made. The compiler numbers a
/// function's calls and loops as points, in the order in which they can run.
///
/// On a device, the lanes of a sub-group run in step, and those that fall behind catch up before
/// the others go on. So the lanes with the least path go first, and they are the active ones.
class LanePath {
public:
    [[nodiscard]] uint32_t length() const { return steps_.size(); }
    void clear() { steps_.clear(); }

    /// The work-item makes a call or starts a round of a loop, inside `level` others.
    void pass(uint32_t level, uint32_t point) {
        const bool is_again = level < steps_.size() && steps_[level].point == point;
        const Step step{point, is_again ? steps_[level].round + 1 : 0};
        steps_.resize(level);
        steps_.push_back(step);
    }

    auto operator<=>(const LanePath&) const = default;

private:
    struct Step {
        uint32_t point = 0;
        uint64_t round = 0;

        auto operator<=>(const Step&) const = default;
    };

    std::vector<Step> steps_;
};

} // namespace offload::engine
