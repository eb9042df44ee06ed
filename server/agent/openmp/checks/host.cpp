#include "server/agent/openmp/checks/host.h"

#include "server/agent/openmp/checks/mappings.h"
#include "server/agent/openmp/checks/wording.h"
#include "server/agent/page_watch/instruction.h"
#include "server/agent/page_watch/signals.h"
#include "server/agent/page_watch/window.h"
#include "server/agent/session/analysis.h"
#include "server/agent/session/debugger.h"
#include "server/agent/session/log.h"
#include "server/base/memory_map.h"
#include "server/base/shared.h"

namespace offload::agent::openmp {

namespace {

namespace window = page_watch::window;
using page_watch::Access;
using page_watch::Verdict;

/// After this many calls from one place, we watch only after the 16th, the 32nd and so on.
constexpr uint64_t watches_per_caller = 8;
constexpr uint64_t widest_access = 64;

/// The signal handler fills this in, so it must own no memory.
struct BadRead {
    HostStack stack;
    Mapping* mapping = nullptr; ///< `HostWatch::watched` keeps it alive.
    uint64_t offset = 0;
    uint8_t doubts = 0;
};
static_assert(std::is_trivially_destructible_v<BadRead>);

struct HostWatch {
    std::vector<MappingPointer> watched;
    std::map<uintptr_t, uint64_t> calls_by_caller;
    std::optional<BadRead> unreported;
};

/// Lock this before the mappings.
Shared<HostWatch>& host_watch() {
    static auto& instance = lasting<Shared<HostWatch>>();
    return instance;
}

Verdict judge_access(HostWatch& watch, const MappingPointer& mapping, const Access& access) {
    const auto instruction =
        page_watch::Instruction::decode(reinterpret_cast<const void*>(access.pc), access.pc);
    const uint64_t offset = access.bytes.begin - mapping->clause.host;
    const Span span{offset,
                    std::min(offset + std::max<uint64_t>(instruction ? instruction->size() : 0, 1),
                             mapping->size())};
    const bool in_libc = page_watch::is_in_c_library(access.pc);
    const bool reads = !access.writes || (instruction && instruction->reads());
    // Stop watching if this looks like malloc or free, or if the program overwrites memory that is
    // no longer mapped. In both cases the memory is being reused.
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
    watch.unreported = BadRead{HostStack::capture(), mapping.get(), offset, doubts};
    return Verdict::finding;
}

/// This runs in a signal handler. It needs no lock, because the other threads sleep while a window
/// is open, and this thread closes the window before it uses the mappings.
Verdict judge_host_access(const Access& access) {
    HostWatch& watch = host_watch().without_lock();
    for (const MappingPointer& mapping : watch.watched) {
        if (!access.by_system_call && mapping->on_host().holds(access.bytes.begin)) {
            return judge_access(watch, mapping, access);
        }
    }
    return Verdict::allowed;
}

/// While we were not watching, the program may have freed unmapped memory and reused it.
void forget_ended(const Mappings& all) {
    for (const MappingPointer& mapping : all.ended()) {
        mapping->clear({0, mapping->size()}, doubt::on_host);
    }
}

/// `can_stop` says that the trapped read has not been made yet, so gdb can stop at it.
void close_window(bool can_stop) {
    window::close();
    const auto watch = host_watch().lock();
    const auto all = mappings().lock();
    const auto seen = std::exchange(watch->unreported, std::nullopt);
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
        forget_ended(*all);
    }
    watch->watched.clear();
}

std::vector<window::Range> choose_ranges(HostWatch& watch, const Mappings& all,
                                         std::optional<MemoryMap>& map) {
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
            watch.watched.push_back(mapping);
        }
    };
    std::ranges::for_each(all.present(), consider, &Mappings::ByAddress::value_type::second);
    std::for_each(all.ended().rbegin(), all.ended().rend(), consider);
    return ranges;
}

void report_now(mcontext_t& machine);

void prepare_window(HostWatch& watch) {
    const auto all = mappings().lock();
    std::optional<MemoryMap> map;
    const std::vector<window::Range> ranges = choose_ranges(watch, *all, map);
    if (!ranges.empty() && analysis().host_traps == HostTraps::never) {
        note("with --trap-host never, the host's reads of stale data were not watched.");
        forget_ended(*all);
    } else if (!ranges.empty() && map) {
        window::prepare(ranges, {judge_host_access, report_now}, *map,
                        analysis().host_traps == HostTraps::always);
    }
}

void report_now(mcontext_t& /*machine*/) {
    close_window(true);
    prepare_window(*host_watch().lock());
    window::open();
}

} // namespace

void watch_host(uintptr_t caller) {
    try {
        const auto watch = host_watch().lock();
        const uint64_t calls = ++watch->calls_by_caller[caller];
        if (calls <= watches_per_caller || std::has_single_bit(calls)) {
            prepare_window(*watch);
        } else {
            forget_ended(*mappings().lock());
        }
    } catch (const std::exception& error) {
        debugger::remark(std::string("the host's accesses are not watched: ") + error.what());
    }
    window::open();
}

void unwatch_host() {
    close_window(false);
}

} // namespace offload::agent::openmp
