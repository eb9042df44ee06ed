#include "server/engine/checks/waits.h"

#include "server/base/thread_time.h"

#include <cstring>

namespace offload::engine {

namespace {

/// Each number up to six divides this, so a window holds whole rounds of a loop with up to six
/// polls.
constexpr uint32_t polls_per_window = 60;
/// A counted loop that is longer than this is work, not a pause in a wait.
constexpr uint64_t longest_pause = 1024;

} // namespace

void Waits::settle_atomic() {
    if (atomic_ != nullptr && std::memcmp(atomic_, &atomic_before_, atomic_size_) != 0) {
        note_progress();
    }
    atomic_ = nullptr;
}

void Waits::note_atomic(const void* address, uint64_t size) {
    settle_atomic();
    atomic_ = address;
    atomic_size_ = std::min(size, sizeof atomic_before_);
    std::memcpy(&atomic_before_, address, atomic_size_);
}

void Waits::note_progress() {
    polls_ = 0;
    repeats_ = 0;
    window_ = {};
    previous_window_.reset();
    idle_ = {};
}

void Waits::note_decider(uint64_t value) {
    // The value is hashed, so that any new one is likely to move one of the extremes.
    const uint64_t scattered = value * 0x9e3779b97f4a7c15;
    window_.deciders.add(scattered ^ (scattered >> 29));
}

void Waits::note_round(size_t item) {
    if (item < steps_in_round_.size()) {
        steps_in_round_[item] = 0;
    }
}

void Waits::note_step_in_wait(size_t item) {
    steps_in_round_.resize(std::max(steps_in_round_.size(), item + 1));
    if (++steps_in_round_[item] > longest_pause) {
        note_step();
    }
}

bool Waits::poll(uintptr_t address) {
    settle_atomic();
    window_.addresses.add(address);
    if (++polls_ < polls_per_window) {
        return false;
    }
    polls_ = 0;
    const Window window = std::exchange(window_, {});
    const std::optional<Window> previous = std::exchange(previous_window_, {});
    if (previous &&
        (previous->addresses != window.addresses || previous->deciders != window.deciders)) {
        note_progress();
    }
    // Polling the same addresses is reason enough to yield. The values may change only because the
    // loop keeps a count in memory.
    if (previous && previous->addresses == window.addresses) {
        return true;
    }
    previous_window_ = window;
    return false;
}

bool Waits::is_stuck(uintptr_t address, uint32_t site, bool same_state, size_t items) {
    repeats_ = same_state ? repeats_ + 1 : 0;
    const Seconds now = thread_time();
    // One turn counts only up to a limit, because a long turn was spent on another work-item's
    // work.
    idle_ += std::min(now - std::exchange(last_turn_, now), patience_ / 50);
    // If the host can write the memory, one of its threads gets this long to do so.
    const Seconds hosts_turn = 0.4 * patience_;
    const Area& area = areas_.find(address);
    const bool host_may_write = area.storage && area.storage->host_view != nullptr;
    if (idle_ < patience_ && (repeats_ < 2 * items || (host_may_write && idle_ < hosts_turn))) {
        return false;
    }
    report(area, address, site);
    return true;
}

void Waits::report(const Area& area, uintptr_t address, uint32_t site) {
    findings_.mark_control_flow_broken();
    findings_.add(FindingKind::deadlock, site, [&](Finding& finding) {
        finding.locations = {findings_.here(site, "wait")};
        const std::string what =
            area.storage
                ? findings_.element(finding, area, static_cast<int64_t>(address - area.base), site)
                : "memory";
        finding.message =
            Findings::who() + " waits for " + what +
            " to change, and no work-item that can still run changes it; the launch was ended";
        finding.advice =
            "A work-group must not wait for a later one, which need not start until it has ended, "
            "nor for a work-item that is at a barrier. Split the kernel in two launches.";
    });
}

} // namespace offload::engine
