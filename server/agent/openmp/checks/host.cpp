#include "server/agent/openmp/checks/host.h"

#include "server/agent/host_model/leaks.h"
#include "server/agent/openmp/checks/arena.h"
#include "server/agent/openmp/checks/mappings.h"
#include "server/agent/openmp/checks/wording.h"
#include "server/agent/openmp/regions.h"
#include "server/agent/page_watch/instruction.h"
#include "server/agent/page_watch/signals.h"
#include "server/agent/page_watch/window.h"
#include "server/agent/session/analysis.h"
#include "server/agent/session/debugger.h"
#include "server/agent/session/log.h"
#include "server/base/memory_map.h"
#include "server/base/shared.h"

#include <unistd.h>

namespace offload::agent::openmp {

namespace {

namespace window = page_watch::window;
using page_watch::Access;
using page_watch::Verdict;

/// Then only at ever longer intervals.
constexpr uint64_t watches_per_site = 8;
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
};

State& state() {
    static auto& instance = lasting<State>();
    return instance;
}

thread_local int depth = 0;

Verdict judge_access(const MappingPointer& mapping, const Access& access) {
    const auto instruction =
        page_watch::Instruction::decode(reinterpret_cast<const void*>(access.pc), access.pc);
    const uint64_t offset = access.bytes.begin - mapping->clause.host;
    const Span span{offset,
                    std::min(offset + std::max<uint64_t>(instruction ? instruction->size() : 0, 1),
                             mapping->size())};
    const bool in_libc = page_watch::is_in_c_library(access.pc);
    const bool reads = !access.writes || (instruction && instruction->reads());
    // malloc and free are at work, or the memory is being put to another use.
    if ((in_libc && (!instruction || !instruction->moves_blocks())) || (!reads && mapping->ended)) {
        mapping->clear({0, mapping->size()}, doubt::on_host);
        return Verdict::unwatched;
    }
    const uint8_t doubts = reads ? mapping->doubts_in(span, doubt::on_host) : 0;
    const bool misread = (doubts & doubt::device_newer) != 0 ||
                         (doubts != 0 && !in_libc && mapping->is_all(span, doubt::garbage));
    if (!misread || !mapping->host_is_unchanged(span)) {
        mapping->clear(span, access.writes ? doubt::on_host : 0);
        return Verdict::allowed;
    }
    state().unreported = Misread{HostStack::capture(), mapping, offset, doubts};
    return Verdict::finding;
}

/// No other thread runs during a window, so the mappings need no lock.
Verdict judge(const Access& access) {
    for (const MappingPointer& mapping : state().watched) {
        if (!access.by_system_call && mapping->on_host().holds(access.bytes.begin)) {
            return judge_access(mapping, access);
        }
    }
    return Verdict::allowed;
}

/// Memory that has been out of sight may have been freed and used again.
void forget_ended() {
    for (const MappingPointer& mapping : mappings().ended()) {
        mapping->clear({0, mapping->size()}, doubt::on_host);
    }
}

/// `can_stop` says that a read which was trapped has yet to be made.
void lower(bool can_stop = false) {
    window::close();
    const auto lock = lock_world();
    const auto seen = std::exchange(state().unreported, std::nullopt);
    if (seen) {
        report(doubtful_host_read(seen->stack, *seen->mapping, seen->offset, seen->doubts),
               can_stop);
        seen->mapping->clear({0, seen->mapping->size()}, doubt::on_host);
    }
    const window::Gap gap = window::take_gap();
    if (gap != window::Gap::none) {
        note("the host's reads of stale data were not always watched, because " +
             window::describe(gap) + ".");
    }
    if (gap != window::Gap::none || (seen && !can_stop)) {
        forget_ended();
    }
    state().watched.clear();
}

std::vector<window::Range> choose_ranges(std::optional<MemoryMap>& map) {
    std::vector<window::Range> ranges;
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
            ranges.push_back({bytes});
            state().watched.push_back(mapping);
        }
    };
    std::ranges::for_each(mappings().present(), consider, &Mappings::ByAddress::value_type::second);
    std::for_each(mappings().ended().rbegin(), mappings().ended().rend(), consider);
    return ranges;
}

void report_now(mcontext_t& machine);

void prepare_window() {
    const auto lock = lock_world();
    std::optional<MemoryMap> map;
    const std::vector<window::Range> ranges = choose_ranges(map);
    if (!ranges.empty() && analysis().host_traps == HostTraps::never) {
        note("with --trap-host never, the host's reads of stale data were not watched.");
        forget_ended();
    } else if (!ranges.empty() && map) {
        window::prepare(ranges, {judge, report_now}, *map,
                        analysis().host_traps == HostTraps::always);
    }
}

void report_now(mcontext_t& /*machine*/) {
    lower(true);
    prepare_window();
    window::open();
}

void prepare(uintptr_t site) {
    const auto lock = lock_world();
    const uint64_t calls = ++state().calls_by_site[site];
    calls <= watches_per_site || std::has_single_bit(calls) ? prepare_window() : forget_ended();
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
    // Other threads are mostly the runtime's, and go on to work that is not the host's.
    if (--depth > 0 || !is_checked() || gettid() != getpid()) {
        return;
    }
    try {
        prepare(site_);
    } catch (const std::exception& error) {
        debugger::remark(std::string("the host's accesses are not watched: ") + error.what());
    }
    window::open();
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
