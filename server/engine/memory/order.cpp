#include "server/engine/memory/order.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <utility>

namespace offload::engine {

namespace {
/// This limits the memory that a program that never waits can make us use.
constexpr size_t max_remembered = 8192;
} // namespace

void GroupEpochs::add(Stamp epoch) {
    add(epoch, runs_.empty() ? 0 : runs_.back().group + runs_.back().count, false);
}

void GroupEpochs::add(Stamp epoch, uint64_t group, bool apart) {
    if (epoch >= last_epoch) {
        return;
    }
    Run* last = apart || runs_.empty() ? nullptr : &runs_.back();
    if (last == nullptr || group != last->group + last->count ||
        (last->count > 1 && epoch != last->epoch + (last->count * last->stride))) {
        runs_.push_back({epoch, group, one_epoch, 1});
    } else if (last->count++ == 1) {
        last->stride = epoch - last->epoch;
    }
}

void GroupEpochs::merge(const GroupEpochs& other) {
    const auto middle = runs_.insert(runs_.end(), other.runs_.begin(), other.runs_.end());
    std::ranges::inplace_merge(runs_, middle, {}, &Run::epoch);
}

uint64_t GroupEpochs::group_at(Stamp stamp) const {
    const auto next = std::ranges::upper_bound(runs_, stamp, {}, &Run::epoch);
    if (next == runs_.begin()) {
        return 0;
    }
    const Run& run = next[-1];
    return run.group + std::min((stamp - run.epoch) / run.stride, run.count - 1);
}

Stamp RunnerEpochs::advance() {
    const bool apart = left_ == 0;
    if (apart) {
        // Batches start small and grow, because the unused epochs of the last batch are lost.
        left_ = reserved_ = std::clamp<uint64_t>(2 * reserved_, 16, 4096);
    }
    --left_;
    epoch_ = apart ? order_.reserve(reserved_) : epoch_ + one_epoch;
    if (std::exchange(entering_, false) || apart) {
        groups_.add(epoch_, group_, apart);
    }
    return epoch_;
}

uint32_t Order::choose_chain(const Command::Clock& clock) {
    for (const auto& [chain, position] : clock) {
        if (chains_[chain].last == position) {
            return chain;
        }
    }
    if (idle_chains_.empty()) {
        chains_.emplace_back();
        return static_cast<uint32_t>(chains_.size() - 1);
    }
    const uint32_t chain = idle_chains_.back();
    idle_chains_.pop_back();
    return chain;
}

void Order::add(const CommandPointer& command, const std::vector<CommandPointer>& after) {
    std::map<uint32_t, uint64_t> known;
    for (const CommandPointer& earlier : after) {
        for (const auto& [chain, position] : earlier->clock_) {
            if (position > chains_[chain].complete) {
                known[chain] = std::max(known[chain], position);
            }
        }
        if (!earlier->ran_) {
            ++command->unmet_;
            earlier->followers_.push_back(command);
        }
    }
    command->chain_ = choose_chain({known.begin(), known.end()});
    known[command->chain_] = command->position_ = ++chains_[command->chain_].last;
    command->clock_.assign(known.begin(), known.end());
}

void Order::when_ready(const CommandPointer& command, std::function<void()> effect) {
    if (command->unmet_ > 0) {
        command->effect_ = std::move(effect);
        return;
    }
    effect();
    mark_run(*command);
}

void Order::mark_run(Command& command) {
    command.ran_ = true;
    std::deque<CommandPointer> followers(command.followers_.begin(), command.followers_.end());
    command.followers_.clear();
    for (; !followers.empty(); followers.pop_front()) {
        Command& follower = *followers.front();
        if (--follower.unmet_ == 0 && follower.effect_) {
            std::exchange(follower.effect_, {})();
            follower.ran_ = true;
            std::ranges::copy(std::exchange(follower.followers_, {}),
                              std::back_inserter(followers));
        }
    }
}

void Order::mark_complete(const Command& command) {
    for (const auto& [index, position] : command.clock_) {
        Chain& chain = chains_[index];
        if (position > chain.complete) {
            chain.complete = position;
            if (position == chain.last) {
                idle_chains_.push_back(index);
            }
        }
    }
}

bool Order::is_complete(const Command& command) const {
    return chains_[command.chain_].complete >= command.position_;
}

bool Order::precedes(const Command& earlier, const Command& later) const {
    const auto known =
        std::ranges::lower_bound(later.clock_, std::pair(earlier.chain_, earlier.position_));
    return is_complete(earlier) || (known != later.clock_.end() && known->first == earlier.chain_);
}

void Order::begin(const CommandPointer& command) {
    // Commands are dropped from the oldest on. If one in the middle went, its stamps would be taken
    // for those of the command before it.
    while (!by_epoch_.empty() &&
           (by_epoch_.size() >= max_remembered || is_complete(*by_epoch_.begin()->second))) {
        by_epoch_.erase(by_epoch_.begin());
    }
    command->first_epoch = advance();
    by_epoch_.emplace_hint(by_epoch_.end(), epoch_, command);
}

Stamp Order::reserve(uint64_t count) {
    const std::atomic_ref epoch(epoch_);
    Stamp before = epoch.load();
    while (
        !epoch.compare_exchange_weak(before, std::min(before + (count * one_epoch), last_epoch))) {
    }
    return std::min(before + one_epoch, last_epoch);
}

CommandPointer Order::in_flight_at(Stamp stamp) const {
    const auto later = by_epoch_.upper_bound(stamp);
    if (later == by_epoch_.begin() || stamp >= last_epoch) {
        return nullptr;
    }
    const CommandPointer& command = std::prev(later)->second;
    return is_complete(*command) ? nullptr : command;
}

} // namespace offload::engine
