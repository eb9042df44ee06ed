#include "server/agent/host_model/watch.h"

#include "server/agent/host_model/bad_access.h"
#include "server/agent/host_model/model.h"
#include "server/agent/page_watch/pages.h"
#include "server/agent/page_watch/sealed_pages.h"
#include "server/agent/session/analysis.h"
#include "server/agent/session/debugger.h"
#include "server/agent/session/log.h"

namespace offload::agent {

namespace {

using namespace page_watch;

std::atomic<int> open_calls = 0;
std::atomic<bool> has_watched_spans = false;
thread_local int depth = 0;

/// Keeps the first trapped access for ordinary code to report. It runs in a signal handler.
Verdict record_access(const Access& access) {
    TrappedAccess& trap = shared_host_model().without_lock().watch.trap;
    if (auto empty = TrappedAccess::Stage::empty;
        trap.stage.compare_exchange_strong(empty, TrappedAccess::Stage::filling)) {
        trap.access = access;
        trap.stack = HostStack::capture();
        trap.stage = TrappedAccess::Stage::full;
    }
    return Verdict::finding;
}

/// No API call can run during a window, so the model needs no lock.
Verdict judge_in_window(const Access& access) {
    return find_bad_access(shared_host_model().without_lock(), access.bytes, access.writes)
               ? record_access(access)
               : Verdict::allowed;
}

bool was_trapped(const HostModel& model, Span span) {
    return std::ranges::any_of(model.watch.trapped,
                               [&](Span bytes) { return bytes.overlaps(pages_of(span)); });
}

void report_trap(HostModel& model, Evidence evidence) {
    TrappedAccess& trap = model.watch.trap;
    if (trap.stage != TrappedAccess::Stage::full) {
        return;
    }
    const Access access = trap.access;
    const HostStack stack = trap.stack;
    trap.stage = TrappedAccess::Stage::empty;
    model.watch.trapped.push_back(access.bytes);
    if (const auto bad_access = find_bad_access(model, access.bytes, access.writes)) {
        model.watch.origins_with_findings.insert(bad_access->origin);
        report_bad_access(*bad_access, stack, evidence);
    }
}

void report_changes(HostModel& model) {
    model.watch.snapshot.take_changes([&](Span changed) {
        // A trap names the write's own line, so a fault that was trapped once is not told again.
        if (const auto bad_access = find_bad_access(model, changed, true);
            bad_access && bad_access->command &&
            model.watch.origins_with_findings.insert(bad_access->origin).second) {
            report_bad_access(*bad_access, HostStack::capture(), Evidence::change);
        }
    });
}

void report_gap(window::Gap gap) {
    using window::Gap;
    if (gap != Gap::none) {
        note("some of the host's reads of memory in flight were not watched, because " +
             window::describe(gap) + "." +
             (gap == Gap::busy_threads || gap == Gap::partner
                  ? " --trap-host always watches them, but can break a correct program."
                  : ""));
    }
}

/// Gives the program all its memory back, and reports what the host did.
void unprotect(HostModel& model, Evidence evidence) {
    window::close();
    unseal();
    report_trap(model, evidence);
    report_changes(model);
    report_gap(window::take_gap());
}

struct Plan {
    std::vector<Seal> seals;
    std::vector<window::Range> ranges;
    std::optional<MemoryMap> map; ///< Only if there is to be a window.
};

void plan_span(HostModel& model, const WatchedSpan& watched, Plan& plan) {
    bool may_seal = watched.has_own_pages && is_readable(watched.span.begin);
    bool may_trap = false;
    if (watched.is_thorough) {
        const MemoryMap& map = plan.map ? *plan.map : plan.map.emplace();
        const MemoryMap::Mapping* mapping = map.find(watched.span);
        const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
        may_trap = mapping != nullptr && mapping->ordinary;
        // Outside a window, no signal could be delivered on a stack that is sealed.
        may_seal = may_trap && !mapping->span.holds(here);
        if (mapping != nullptr && mapping->writable && !may_trap) {
            note("the host's reads of memory in flight were not watched in mappings of a file or "
                 "a device.");
        }
    }
    may_seal = may_seal && analysis().host_traps != HostTraps::never;
    std::vector<window::Range> exposed = watched.exposed;
    for (const Span& pages : watched.forbidden) {
        if (may_seal) {
            plan.seals.push_back({pages});
        } else {
            exposed.push_back({pages.within(watched.span)});
        }
    }
    for (const window::Range& range : exposed) {
        if (!model.watch.snapshot.add(range.bytes)) {
            note("of the memory in flight, only the first " +
                 std::to_string(Snapshot::max_bytes >> 20) +
                 " MiB were compared for the host's writes.");
        }
        if (may_trap) {
            plan.ranges.push_back(range);
        }
    }
}

void report_now(mcontext_t& machine);

/// Starts to watch. It only prepares the window, which the caller opens as its last step.
void protect(HostModel& model) {
    if (open_calls > 0 || !model.watch.runtime_is_idle || model.watch.stopped) {
        return;
    }
    Plan plan;
    for (const auto& [address, allocation] : model.with_own_pages) {
        if (const Span bytes{address, address + allocation->size};
            is_off_limits(*allocation) && !was_trapped(model, bytes)) {
            plan.seals.push_back({pages_of(bytes), allocation->migrates && !is_readable(address)});
        }
    }
    for (const WatchedSpan& watched : model.watch.in_flight.spans()) {
        if (!was_trapped(model, watched.span)) {
            plan_span(model, watched, plan);
        }
    }
    if (analysis().host_traps == HostTraps::never) {
        if (!analysis().capturing.only_guards &&
            (!plan.seals.empty() || !model.watch.in_flight.spans().empty())) {
            note("with --trap-host never, the host's reads of memory in flight were not watched, "
                 "nor its use of freed or device memory.");
        }
        return;
    }
    // A program often reads a file straight into new memory. On a sealed page that would just fail,
    // but a window sees the system call first.
    if (std::exchange(model.watch.has_new_allocation, false) && !plan.map) {
        plan.map.emplace();
    }
    if (plan.map) {
        window::prepare(plan.ranges, {judge_in_window, report_now}, *plan.map,
                        analysis().host_traps == HostTraps::always);
    }
    if (!seal(plan.seals, {record_access, report_now})) {
        note("the host's accesses to some memory were not watched, because there were too many "
             "pieces of it, or too many handlers of SIGSEGV.");
    }
}

void report_now(mcontext_t& /*machine*/) {
    window::close();
    {
        const auto model = lock_host_model();
        unprotect(*model, Evidence::trap_now);
        protect(*model);
    }
    window::open();
}

/// A fault of the checker's own must not become the program's.
template <typename Work> void shielded(const Work& work) noexcept {
    try {
        work();
    } catch (const std::exception& error) {
        debugger::remark(std::string("the host's accesses are not watched: ") + error.what());
    }
}

} // namespace

WatchPause::WatchPause(bool (*is_idle)()) : is_idle_(is_idle) {
    if (depth++ > 0) {
        return;
    }
    ++open_calls;
    window::close();
    mark_.emplace();
    shielded([] {
        const auto model = lock_host_model();
        unprotect(*model, Evidence::trap_earlier);
        model->watch.trapped.clear();
    });
}

WatchPause::~WatchPause() {
    if (depth > 1) {
        --depth;
        return;
    }
    bool idle = false;
    shielded([&] { idle = is_idle_(); });
    shielded([&] {
        const auto model = lock_host_model();
        --open_calls;
        model->watch.runtime_is_idle = idle;
        model->watch.in_flight.end_call(model->memory.order);
        has_watched_spans = !model->watch.in_flight.spans().empty();
        if (has_watched_spans && (open_calls > 0 || !idle)) {
            note("the host's accesses were not watched while another thread was in an API call, or "
                 "the device was at work.");
        }
        protect(*model);
    });
    mark_.reset();
    --depth;
    window::open();
}

int WatchPause::count() {
    return open_calls;
}

bool WatchPause::is_needed_by_light_call(bool may_complete) {
    return window::is_open() || (may_complete && has_watched_spans);
}

void watch_transfer(HostModel& model, const CommandPointer& command, Span span, bool writes,
                    const BufferPointer& allocation) {
    if (looks_for(FindingKind::host_race) && span.size() > 0) {
        model.watch.in_flight.add_transfer(model, command, span, writes, allocation);
    }
}

void watch_launch(HostModel& model, const CommandPointer& command,
                  const std::set<BufferPointer>& reached) {
    if (looks_for(FindingKind::host_race)) {
        model.watch.in_flight.add_launch(model, command, reached);
    }
}

void watch_allocation(HostModel& model, const Buffer& allocation) {
    model.watch.has_new_allocation |=
        is_off_limits(allocation) && model.watch.in_flight.is_due(allocation.created.hash());
}

void stop_watching(HostModel& model, Span span) {
    model.watch.in_flight.forget(span);
}

void stop_watching() {
    window::close();
    const auto model = lock_host_model();
    model->watch.stopped = true;
    unprotect(*model, Evidence::trap_earlier);
}

} // namespace offload::agent
