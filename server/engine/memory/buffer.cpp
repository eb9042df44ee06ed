#include "server/engine/memory/buffer.h"

#include <algorithm>

namespace offload::engine {

namespace {

constexpr size_t max_uses = 256;

bool covers_use(const Use& later, const Use& earlier) {
    if (later.spans.empty() || earlier.spans.empty()) {
        return later.spans.empty() && earlier.spans.empty();
    }
    return !earlier.stamped && (later.writes || !earlier.writes) && later.spans.size() == 1 &&
           std::ranges::all_of(earlier.spans, [&](const Span& span) {
               return later.spans[0].begin <= span.begin && span.end <= later.spans[0].end;
           });
}

} // namespace

History& Storage::history() {
    return history_ ? *history_ : history_.emplace(size);
}

const std::vector<Use>& Storage::uses_in_flight(const Order& order) {
    std::erase_if(uses_, [&](const Use& use) { return order.is_complete(*use.command); });
    return uses_;
}

void Storage::add_use(const Order& order, Use use) {
    uses_in_flight(order);
    // The new use replaces an earlier one that it covers and follows, because a command still to
    // come that races with the earlier one races with the new one too.
    std::erase_if(uses_, [&](const Use& earlier) {
        const bool replaced =
            covers_use(use, earlier) && order.precedes(*earlier.command, *use.command);
        use.since = replaced ? std::min(use.since, earlier.since) : use.since;
        return replaced;
    });
    if (uses_.size() == max_uses) {
        uses_.erase(uses_.begin());
    }
    uses_.push_back(std::move(use));
}

Storage::StampLimits Storage::open_for(const Order& order, const CommandPointer& launch,
                                       bool with_history) {
    uses_in_flight(order);
    if (with_history) {
        history().forget_displaced([&](Stamp stamp) { return !order.in_flight_at(stamp); });
    }
    StampLimits limits{launch->first_epoch, launch->first_epoch};
    for (Use& use : uses_) {
        limits.complete_before = std::min(limits.complete_before, use.since);
        if (order.precedes(*use.command, *launch)) {
            continue;
        }
        limits.settled = std::min(limits.settled, use.since);
        if (with_history && !std::exchange(use.stamped, true)) {
            for (const Span& span : use.spans) {
                history().stamp(span, use.command->first_epoch, use.writes);
            }
        }
    }
    add_use(order, {launch, launch->first_epoch});
    return limits;
}

std::optional<Conflict> Storage::find_conflict(const Order& order, const Command* later, Span span,
                                               bool writes) const {
    const auto is_unordered = [&](const Command& earlier) {
        return !earlier.is_mapping &&
               !(later != nullptr ? order.precedes(earlier, *later) : order.is_complete(earlier));
    };
    bool launches = false;
    for (const Use& use : uses_) {
        if (!is_unordered(*use.command)) {
            continue;
        }
        launches |= use.spans.empty();
        for (const Span& other : use.spans) {
            if ((writes || use.writes) && span.overlaps(other) &&
                order.in_flight_at(use.command->first_epoch)) {
                return Conflict{use.command->first_epoch,
                                use.writes ? AccessKind::write : AccessKind::read,
                                std::max(span.begin, other.begin)};
            }
        }
    }
    if (!launches || !history_) {
        return std::nullopt;
    }
    const auto is_unordered_at = [&](Stamp stamp) {
        const CommandPointer earlier = order.in_flight_at(stamp);
        return earlier && is_unordered(*earlier);
    };
    // A signal handler calls this, and a std::function never allocates for a reference.
    return history_->find_conflict(span, writes, std::cref(is_unordered_at));
}

void Pixels::mark_written(const Size3& origin, const Size3& region) {
    const auto along = [&](size_t axis) {
        const uint64_t begin = std::min(origin[axis], size[axis]);
        return Span{begin, begin + std::min(region[axis], size[axis] - begin)};
    };
    for (uint64_t slice = along(2).begin; slice < along(2).end; ++slice) {
        for (uint64_t row = along(1).begin; row < along(1).end; ++row) {
            const uint64_t start = ((slice * size[1]) + row) * size[0];
            shadow.set({start + along(0).begin, start + along(0).end}, shadow::written);
        }
    }
}

std::string Buffer::noun() const {
    constexpr std::array nouns{"a buffer",
                               "a sub-buffer",
                               "an image",
                               "a device allocation",
                               "a coarse-grained SVM allocation",
                               "a shared allocation"};
    return nouns.at(static_cast<size_t>(kind));
}

} // namespace offload::engine
