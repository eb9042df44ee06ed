#include "server/agent/page_watch/driver_pages.h"

#include "server/agent/page_watch/faults.h"
#include "server/agent/page_watch/pages.h"
#include "server/agent/page_watch/signals.h"
#include "server/agent/session/debugger.h"

#include <array>
#include <atomic>
#include <span>

namespace offload::agent::page_watch {

namespace {

/// A signal handler reads the entries while other threads change them, so they are atomics in a
/// fixed array.
struct DriverRange {
    std::atomic<uintptr_t> begin;
    std::atomic<uintptr_t> end; ///< 0 if the entry is free.
    std::atomic<bool> is_for_host;
};
std::array<DriverRange, 16384> driver_ranges;
std::atomic<size_t> driver_range_count = 0;
std::atomic<bool> has_overflowed = false;

Claim claim_for_driver(const siginfo_t& info, ucontext_t& context) {
    if (info.si_code != SEGV_ACCERR) {
        return Claim::none;
    }
    for (const DriverRange& entry : std::span(driver_ranges).first(driver_range_count)) {
        if (pages_of({entry.begin, entry.end}).holds(reinterpret_cast<uintptr_t>(info.si_addr))) {
            return entry.is_for_host || !is_in_executable(pc_of(context.uc_mcontext))
                       ? Claim::passed
                       : Claim::none;
        }
    }
    return has_overflowed ? Claim::passed : Claim::none;
}

} // namespace

void add_driver_pages(Span bytes, bool is_for_host) {
    if (!debugger::attached()) {
        return;
    }
    const auto used = std::span(driver_ranges).first(driver_range_count);
    const auto index = static_cast<size_t>(
        std::ranges::find_if(used, [](const DriverRange& entry) { return entry.end == 0; }) -
        used.begin());
    if (index == driver_ranges.size()) {
        has_overflowed = true;
        debugger::remark("the program has so many shared allocations that gdb no longer stops when "
                         "it touches a protected page.");
        return;
    }
    driver_ranges.at(index).begin = bytes.begin;
    driver_ranges.at(index).is_for_host = is_for_host;
    driver_ranges.at(index).end = bytes.end;
    driver_range_count = std::max(driver_range_count.load(), index + 1);
    expect_driver_faults();
}

void remove_driver_pages(uintptr_t begin) {
    for (DriverRange& entry : std::span(driver_ranges).first(driver_range_count)) {
        if (entry.begin == begin) {
            entry.end = 0;
        }
    }
}

void expect_driver_faults() {
    if (driver_range_count > 0) {
        expect_faults(Claimant::driver_pages, claim_for_driver);
    }
}

} // namespace offload::agent::page_watch
