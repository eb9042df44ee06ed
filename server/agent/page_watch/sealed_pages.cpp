#include "server/agent/page_watch/sealed_pages.h"

#include "server/agent/page_watch/faults.h"
#include "server/agent/page_watch/pages.h"
#include "server/agent/page_watch/signals.h"
#include "server/base/thread_mark.h"

#include <array>
#include <atomic>
#include <pthread.h>
#include <utility>

namespace offload::agent::page_watch {

namespace {

constexpr size_t max_seals = 1024;

struct Entry : Seal {
    std::atomic<bool> intact;
};
std::array<Entry, max_seals> entries;
std::atomic<size_t> count = 0;
Watcher seal_watcher;
/// It goes up with each change of the pages' rights.
std::atomic<uint64_t> generation = 0;
std::atomic<int> changes_under_way = 0;

/// Lives while the pages' rights are being changed, so that `may_be_stale` can tell.
class Change {
public:
    Change() { ++changes_under_way; }
    Change(const Change&) = delete;
    Change& operator=(const Change&) = delete;
    ~Change() {
        ++generation;
        --changes_under_way;
    }
};

/// Another thread may have unsealed a page since this one faulted on it. So a fault counts as the
/// program's own only when it comes twice with no change in between.
bool may_be_stale(uintptr_t address) {
    [[gnu::tls_model(
        "initial-exec")]] static constinit thread_local std::pair<uintptr_t, uint64_t> last{};
    const bool changing = changes_under_way != 0;
    const std::pair fault(address, generation.load());
    return std::exchange(last, fault) != fault || changing;
}

Claim claim(const siginfo_t& info, ucontext_t& context) {
    const auto address = reinterpret_cast<uintptr_t>(info.si_addr);
    const auto known = std::span(entries).first(count);
    const auto holds_it = [&](const Entry& entry) { return entry.pages.holds(address); };
    if (info.si_code != SEGV_ACCERR) {
        return Claim::none;
    }
    if (std::ranges::none_of(known,
                             [&](const Entry& entry) { return holds_it(entry) && entry.intact; })) {
        return std::ranges::any_of(known, holds_it) && may_be_stale(address) ? Claim::handled
                                                                             : Claim::none;
    }
    unseal();
    mcontext_t& machine = context.uc_mcontext;
    if (!has_runtime_mark(context.uc_sigmask) &&
        seal_watcher.judge({{address, address + 1}, is_write(machine), pc_of(machine)}) ==
            Verdict::finding) {
        seal_watcher.report_soon(machine);
    }
    return Claim::handled;
}

} // namespace

bool seal(std::span<const Seal> seals, Watcher watcher) {
    static const int registered = pthread_atfork(nullptr, nullptr, unseal);
    static_cast<void>(registered);
    unseal();
    if (seals.empty()) {
        stop_expecting_faults(Claimant::sealed_pages);
        count = 0;
        return true;
    }
    if (!expect_faults(Claimant::sealed_pages, claim)) {
        return false;
    }
    const Change change;
    seal_watcher = watcher;
    count = std::min(seals.size(), max_seals);
    for (size_t index = 0; index < count; ++index) {
        Entry& entry = entries.at(index);
        static_cast<Seal&>(entry) = seals[index];
        if (!entry.by_driver) {
            set_rights(entry.pages, PROT_NONE);
        }
        entry.intact = true;
    }
    return count == seals.size();
}

void unseal() {
    const Change change;
    for (Entry& entry : std::span(entries).first(count)) {
        if (entry.intact.exchange(false) && !entry.by_driver) {
            set_rights(entry.pages, all_rights);
        }
    }
}

} // namespace offload::agent::page_watch
