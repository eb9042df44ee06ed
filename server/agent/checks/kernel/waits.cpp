#include "server/agent/checks/kernel/waits.h"

#include "server/agent/core/thread_time.h"

#include <cstring>

namespace offload::agent::checks {

namespace {

/// A whole number of rounds for a loop with up to six polls.
constexpr uint32_t polls_per_window = 60;
/// For a loop that counts its rounds, and so is never in the same state twice.
constexpr std::chrono::seconds patience(5);
/// For memory that another thread of the host may yet write.
constexpr std::chrono::seconds hosts_turn(2);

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
    window_ = {UINT64_MAX, 0};
    previous_window_.reset();
    idle_since_.reset();
}

bool Waits::poll(uintptr_t address) {
    settle_atomic();
    window_ = {std::min(window_.begin, address), std::max(window_.end, address)};
    if (++polls_ < polls_per_window) {
        return false;
    }
    polls_ = 0;
    const Span window = std::exchange(window_, {UINT64_MAX, 0});
    const std::optional<Span> previous = std::exchange(previous_window_, {});
    if (previous && previous->begin == window.begin && previous->end == window.end) {
        return true;
    }
    if (previous) {
        note_progress();
    }
    previous_window_ = window;
    return false;
}

bool Waits::is_stuck(uintptr_t address, uint32_t site, bool same_state, size_t items) {
    repeats_ = same_state ? repeats_ + 1 : 0;
    idle_since_ = idle_since_.value_or(thread_time());
    const Seconds idle = thread_time() - *idle_since_;
    const Area& area = areas_.find(address);
    const bool host_may_write = area.storage && area.storage->host_view != nullptr;
    if (idle < patience && (repeats_ < 2 * items || (host_may_write && idle < hosts_turn))) {
        return false;
    }
    report(area, address, site);
    return true;
}

void Waits::report(const Area& area, uintptr_t address, uint32_t site) {
    findings_.derail();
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

} // namespace offload::agent::checks
