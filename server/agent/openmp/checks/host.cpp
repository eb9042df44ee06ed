#include "server/agent/openmp/checks/host.h"

#include "server/agent/checks/host/guard.h"
#include "server/agent/checks/host/instruction.h"
#include "server/agent/checks/host/leaks.h"
#include "server/agent/checks/host/memory_map.h"
#include "server/agent/checks/host/threads.h"
#include "server/agent/collection/log.h"
#include "server/agent/core/debugger.h"
#include "server/agent/core/loaded_object.h"
#include "server/agent/core/shared.h"
#include "server/agent/openmp/checks/arena.h"
#include "server/agent/openmp/checks/mappings.h"
#include "server/agent/openmp/checks/wording.h"
#include "server/agent/openmp/regions.h"

#include <thread>
#include <unistd.h>

namespace offload::agent::openmp {

namespace {

namespace guard = checks::guard;
using guard::Verdict;

/// Then only at ever longer intervals.
constexpr uint64_t watches_per_site = 8;
/// The runtime's threads go to sleep soon after a region.
constexpr std::chrono::milliseconds time_to_sleep(200);
constexpr uint64_t widest_access = 64;

struct Misread {
    HostStack stack;
    MappingPointer mapping;
    uint64_t offset = 0;
    uint8_t doubts = 0;
};

struct State {
    std::recursive_mutex turns;
    std::vector<MappingPointer> watched;
    std::map<uintptr_t, uint64_t> calls_by_site;
    std::optional<Misread> unreported;
    bool has_busy_threads = false;
};

State& state() {
    static auto& instance = lasting<State>();
    return instance;
}

thread_local int depth = 0;

void report_misread(const Misread& seen, bool can_stop) {
    report(doubtful_host_read(seen.stack, *seen.mapping, seen.offset, seen.doubts), can_stop);
    seen.mapping->clear({0, seen.mapping->size()}, doubt::on_host);
}

Verdict judge_access(const MappingPointer& mapping, uintptr_t address, bool writes, uintptr_t pc) {
    const auto instruction = checks::Instruction::decode(reinterpret_cast<const void*>(pc), pc);
    const uint64_t offset = address - mapping->clause.host;
    const Span span{offset,
                    std::min(offset + std::max<uint64_t>(instruction ? instruction->size() : 0, 1),
                             mapping->size())};
    const bool in_libc = contains(object_at(pc).name, "/libc.so");
    const bool reads = !writes || (instruction && instruction->reads());
    // malloc and free are at work, or the memory is being put to another use.
    if ((in_libc && (!instruction || !instruction->moves_blocks())) || (!reads && mapping->ended)) {
        mapping->clear({0, mapping->size()}, doubt::on_host);
        return Verdict::open_range;
    }
    const uint8_t doubts = reads ? mapping->doubts_in(span, doubt::on_host) : 0;
    const bool misread = (doubts & doubt::device_newer) != 0 ||
                         (doubts != 0 && !in_libc && mapping->is_all(span, doubt::garbage));
    if (!misread || !mapping->host_is_unchanged(span)) {
        mapping->clear(span, writes ? doubt::on_host : 0);
        return Verdict::step;
    }
    Misread seen{HostStack::capture(), mapping, offset, doubts};
    // libc may hold a lock that a report needs.
    if (in_libc && !debugger::attached()) {
        state().unreported = state().unreported ? state().unreported : std::move(seen);
    } else {
        report_misread(seen, true);
    }
    return Verdict::open_range;
}

Verdict judge(uintptr_t address, bool writes, uintptr_t pc) {
    const auto lock = lock_world();
    for (const MappingPointer& mapping : state().watched) {
        if (mapping->on_host().overlaps({address, address + 1})) {
            return judge_access(mapping, address, writes, pc);
        }
    }
    return Verdict::step;
}

/// Memory that has been out of sight may have been freed and used again.
void forget_ended() {
    for (const MappingPointer& mapping : mappings().ended()) {
        mapping->clear({0, mapping->size()}, doubt::on_host);
    }
}

void lower() {
    const bool lapsed = guard::has_lapsed();
    guard::lower();
    const auto lock = lock_world();
    if (const auto seen = std::exchange(state().unreported, std::nullopt)) {
        report_misread(*seen, false);
    }
    if (lapsed && !state().watched.empty()) {
        forget_ended();
    }
    state().watched.clear();
}

bool others_fall_asleep() {
    const auto deadline = std::chrono::steady_clock::now() + time_to_sleep;
    while (!checks::other_threads_are_blocked()) {
        if (state().has_busy_threads || std::chrono::steady_clock::now() > deadline) {
            state().has_busy_threads = true;
            return false;
        }
        std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    return true;
}

std::vector<guard::Range> choose_ranges() {
    std::vector<guard::Range> ranges;
    std::optional<checks::MemoryMap> map;
    const auto consider = [&](const MappingPointer& mapping) {
        const Span extent = mapping->extent_of(doubt::on_host);
        if (extent.size() == 0 || mapping->clause.host == 0) {
            return;
        }
        const Span bytes{mapping->clause.host + extent.begin -
                             std::min(extent.begin, widest_access),
                         mapping->clause.host + extent.end};
        const auto* memory = (map ? *map : map.emplace()).find(bytes);
        if (memory != nullptr && memory->ordinary && memory->writable) {
            ranges.push_back({bytes, pages_of(bytes), false, true});
            state().watched.push_back(mapping);
        }
    };
    std::ranges::for_each(mappings().present(), consider, &Mappings::ByAddress::value_type::second);
    std::for_each(mappings().ended().rbegin(), mappings().ended().rend(), consider);
    return ranges;
}

void prepare(uintptr_t site) {
    auto lock = lock_world();
    const uint64_t calls = ++state().calls_by_site[site];
    const bool due = calls <= watches_per_site || std::has_single_bit(calls);
    const std::vector<guard::Range> ranges = due ? choose_ranges() : std::vector<guard::Range>();
    lock.unlock();
    const bool possible = ranges.empty() || (others_fall_asleep() && guard::can_share_pages());
    lock.lock();
    if (!possible) {
        note("the host's reads of stale data were not always watched. That takes Linux 5.11, and "
             "all other threads asleep, which ThreadSanitizer's never is.");
    }
    if (due && possible) {
        guard::prepare(ranges, judge);
    } else {
        forget_ended();
    }
}

} // namespace

RuntimeCall::RuntimeCall(uintptr_t site, bool exclusive) : site_(site) {
    if (depth++ == 0 && is_checked()) {
        lower();
    }
    if (exclusive && is_checked()) {
        turn_ = std::unique_lock(state().turns);
    }
}

RuntimeCall::~RuntimeCall() {
    turn_ = {};
    // The guard diverts the system calls of one thread alone.
    if (--depth > 0 || !is_checked() || gettid() != getpid()) {
        return;
    }
    try {
        prepare(site_);
    } catch (const std::exception& error) {
        debugger::remark(std::string("the host's accesses are not watched: ") + error.what());
    }
    guard::raise();
}

void stop_watching_host() {
    if (is_checked()) {
        lower();
    }
}

void conclude_at_exit() {
    checks::look_for_leaks_at_exit([](bool clean) {
        stop_watching_host();
        if (clean && is_checked()) {
            mappings().report_leaks();
        }
    });
}

} // namespace offload::agent::openmp
