#include "server/agent/checks/host/watch.h"

#include "server/agent/checks/host/guard.h"
#include "server/agent/checks/host/memory_map.h"
#include "server/agent/checks/locations.h"
#include "server/agent/checks/world.h"
#include "server/agent/collection/log.h"
#include "server/agent/core/debugger.h"
#include "server/agent/core/shared.h"

#include <atomic>

namespace offload::agent::checks {

namespace {

using guard::page_size;
using guard::Verdict;

// Watching the program's own memory is slow, and a fault in a loop shows in its first rounds.
constexpr int watches_per_call_site = 8;
constexpr int calls_per_watch = 200;

/// Memory of the program's own that a command in flight uses.
struct Watch {
    CommandPointer command;
    Span span;
    bool writes = false;
    BufferPointer buffer; ///< If set, its storage knows what is in use.
    bool with_edges = false;
    int calls_left = calls_per_watch;
};

/// What a signal handler has seen.
struct Trespass {
    HostStack stack;
    uint64_t offset = 0;
    bool writes = false;
    BufferPointer buffer;
    CommandPointer command; ///< Null if the buffer is no business of the host's at all.
    Conflict conflict;
};

struct State {
    std::vector<Watch> watches;
    std::map<uint64_t, int> by_call_site;
    std::optional<Trespass> unreported;
    bool stopped = false;
};

State& state() {
    static auto& instance = lasting<State>();
    return instance;
}

std::atomic<int> open_calls = 0;
thread_local int depth = 0;

bool is_off_limits(const Buffer& buffer) {
    if (buffer.freed) {
        return looks_for(FindingKind::use_after_free);
    }
    return looks_for(FindingKind::device_pointer_on_host) &&
           (buffer.kind == Buffer::Kind::device ||
            (buffer.kind == Buffer::Kind::coarse && buffer.maps == 0));
}

void report_trespass(const Trespass& seen, bool can_stop) {
    Finding finding{.locations = {host_location(seen.stack, seen.writes ? "the host's write"
                                                                        : "the host's read")}};
    const std::string what = seen.buffer ? seen.buffer->noun() : "memory";
    finding.message = std::string("the host ") + verb(seen.writes) + " byte " +
                      std::to_string(seen.offset) + " of " + what;
    if (seen.command) {
        finding.kind = FindingKind::host_race;
        finding.message += " that " + title_of(*seen.command) +
                           (seen.conflict.kind == AccessKind::read ? " reads" : " writes") +
                           ", without having waited for it";
        finding.advice = "Wait for the command first: for its event, or for the queue to finish. A "
                         "flush does not wait.";
        finding.locations.push_back(location_of(*seen.command, seen.conflict));
        if (seen.command->kernel != nullptr) {
            finding.locations.push_back(host_location(seen.command->stack, "enqueued"));
        }
    } else if (seen.buffer->freed) {
        finding.kind = FindingKind::use_after_free;
        finding.message += " after it was freed";
        finding.advice = "Free it after its last use.";
    } else {
        finding.kind = FindingKind::device_pointer_on_host;
        const bool device = seen.buffer->kind == Buffer::Kind::device;
        finding.message += device ? ", which only the device can reach" : " without mapping it";
        finding.advice = device ? "Copy it with the queue's memcpy, or allocate shared memory."
                                : "Call clEnqueueSVMMap first, or allocate fine-grained SVM.";
    }
    if (seen.buffer && seen.buffer->storage && seen.writes) {
        seen.buffer->storage->shadow.set({0, seen.buffer->storage->size}, shadow::written);
    }
    if (seen.buffer) {
        finding.buffer = BufferFacts{what, seen.buffer->size, static_cast<int64_t>(seen.offset)};
        std::ranges::move(life_of(*seen.buffer, "it was"), std::back_inserter(finding.locations));
    }
    report(std::move(finding), can_stop);
}

Verdict catch_out(Trespass seen, uintptr_t pc) {
    seen.stack = HostStack::capture();
    // libc may be inside malloc, which a report would enter again.
    if (contains(object_at(pc).name, "/libc.so") && !debugger::attached()) {
        state().unreported = state().unreported ? state().unreported : std::move(seen);
    } else {
        report_trespass(seen, true);
    }
    return Verdict::open_range;
}

Verdict judge_buffer(const BufferPointer& buffer, uintptr_t address, bool writes, uintptr_t pc) {
    const uint64_t offset = address - buffer->address;
    if (buffer->is_allocation() && is_off_limits(*buffer)) {
        return catch_out({.offset = offset, .writes = writes, .buffer = buffer}, pc);
    }
    const auto conflict_in = [&](uint64_t begin, uint64_t end, bool if_writes) {
        const Span span{buffer->offset + begin, buffer->offset + std::min(end, buffer->size)};
        return buffer->storage
                   ? buffer->storage->find_conflict(world().order, nullptr, span, if_writes)
                   : std::nullopt;
    };
    if (const auto conflict = conflict_in(offset, offset + 1, writes)) {
        // Atomics on shared memory are how a host and a running kernel talk.
        return conflict->kind == AccessKind::atomic && writes
                   ? Verdict::step
                   : catch_out({{},
                                offset,
                                writes,
                                buffer,
                                world().order.in_flight_at(conflict->stamp),
                                *conflict},
                               pc);
    }
    const uint64_t into_page = address % page_size;
    const Span page{offset - std::min(offset, into_page), offset - into_page + page_size};
    if (!conflict_in(page.begin, page.end, true)) {
        return Verdict::open_page;
    }
    return writes || conflict_in(page.begin, page.end, false) ? Verdict::step
                                                              : Verdict::allow_reads_of_page;
}

Verdict judge(uintptr_t address, bool writes, uintptr_t pc) {
    const auto lock = lock_world();
    if (const BufferPointer allocation = world().allocation_at(address)) {
        return judge_buffer(allocation, address, writes, pc);
    }
    Verdict verdict = Verdict::open_page;
    for (const Watch& watch : state().watches) {
        if (!watch.span.overlaps({address, address + 1}) ||
            world().order.is_complete(*watch.command)) {
            continue;
        }
        if (watch.buffer) {
            return judge_buffer(watch.buffer, address, writes, pc);
        }
        if (writes || watch.writes) {
            const Conflict conflict{.kind = watch.writes ? AccessKind::write : AccessKind::read};
            return catch_out(
                {{}, address - watch.span.begin, writes, nullptr, watch.command, conflict}, pc);
        }
        verdict = Verdict::step;
    }
    return verdict;
}

void add_ranges(const Watch& watch, std::vector<guard::Range>& ranges) {
    const Span bytes = watch.span;
    const uint64_t first = bytes.begin / page_size * page_size;
    const uint64_t last = (bytes.end - 1) / page_size * page_size;
    const Span inner{bytes.begin == first ? first : first + page_size,
                     bytes.end / page_size * page_size};
    if (inner.begin < inner.end) {
        ranges.push_back({bytes, inner, !watch.writes});
    }
    for (const uint64_t page : first == last ? std::vector{first} : std::vector{first, last}) {
        if (watch.with_edges && (page < inner.begin || page >= inner.end)) {
            ranges.push_back({bytes, {page, page + page_size}, !watch.writes, true});
        }
    }
}

std::vector<guard::Range> choose_ranges() {
    std::vector<guard::Range> ranges;
    Order& order = world().order;
    for (const auto& [address, buffer] : world().guarded) {
        const bool in_flight = looks_for(FindingKind::host_race) && buffer->storage &&
                               !buffer->storage->uses_in_flight(order).empty();
        if (is_off_limits(*buffer) || in_flight) {
            const Span bytes{address, address + buffer->size};
            ranges.push_back(
                {bytes, {address, (bytes.end + page_size - 1) / page_size * page_size}});
        }
    }
    std::erase_if(state().watches, [&](Watch& watch) {
        return order.is_complete(*watch.command) || --watch.calls_left < 0;
    });
    for (const Watch& watch : state().watches) {
        add_ranges(watch, ranges);
    }
    return ranges;
}

void add_watch(Watch watch) {
    if (!looks_for(FindingKind::host_race) || watch.span.size() == 0 ||
        world().order.is_complete(*watch.command) ||
        ++state().by_call_site[watch.command->stack.hash() +
                               (watch.buffer ? watch.buffer->created.hash() : 0)] >
            watches_per_call_site) {
        return;
    }
    const MemoryMap map;
    const MemoryMap::Mapping* mapping = map.find(watch.span);
    if (mapping == nullptr || !mapping->ordinary) {
        return;
    }
    watch.with_edges = !program_has_other_threads() && guard::can_share_pages();
    if (!watch.with_edges && !watch.buffer) {
        note("in a program with several threads, or before Linux 5.11, the host's races with "
             "transfers are found only in whole pages of its memory.");
    }
    state().watches.push_back(std::move(watch));
}

void report_delayed() {
    if (const auto seen = std::exchange(state().unreported, {})) {
        report_trespass(*seen, false);
    }
    if (guard::ran_out_of_steps()) {
        note("the host worked so much beside memory in flight that some of its races may be "
             "missed.");
    }
}

} // namespace

ApiCall::ApiCall(bool (*is_idle)()) : is_idle_(is_idle) {
    if (depth++ > 0) {
        return;
    }
    ++open_calls;
    guard::lower();
    mark_.emplace();
    const auto lock = lock_world();
    // Another thread may have been about to raise it.
    guard::lower();
    report_delayed();
}

ApiCall::~ApiCall() {
    if (depth > 1) {
        --depth;
        return;
    }
    try {
        const sigset_t& mask = mark_->mask();
        const bool takes_signals = sigismember(&mask, SIGSEGV) == 0 &&
                                   sigismember(&mask, SIGTRAP) == 0 &&
                                   sigismember(&mask, SIGSYS) == 0;
        const bool idle = is_idle_();
        const auto lock = lock_world();
        if (--open_calls == 0 && idle && takes_signals && !state().stopped) {
            guard::prepare(choose_ranges(), judge);
        }
    } catch (const std::exception& error) {
        debugger::remark(std::string("the host's accesses are not watched: ") + error.what());
    }
    mark_.reset();
    --depth;
    guard::raise();
}

int ApiCall::count() {
    return open_calls;
}

bool ApiCall::is_always_needed() {
    return guard::shares_pages();
}

void watch_memory(const CommandPointer& command, Span span, bool writes) {
    add_watch({command, span, writes});
}

void watch_buffer(const CommandPointer& command, const BufferPointer& buffer) {
    if (!buffer->is_allocation() && buffer->address != 0 &&
        !world().allocation_at(buffer->address)) {
        add_watch({command, {buffer->address, buffer->address + buffer->size}, true, buffer});
    }
}

void stop_watching() {
    guard::lower();
    const auto lock = lock_world();
    state().stopped = true;
    report_delayed();
}

} // namespace offload::agent::checks
