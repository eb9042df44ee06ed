// Wraps libgomp's functions when the agent is preloaded. libgomp runs regions on the host's own
// memory, so the agent keeps the table of mappings that a device would have.
#include "server/agent/openmp/checks/mappings.h"
#include "server/agent/openmp/gnu/map_kinds.h"
#include "server/agent/openmp/gnu/names.h"
#include "server/agent/openmp/next.h"
#include "server/agent/openmp/regions.h"
#include "server/agent/openmp/runtime_call.h"
#include "server/agent/session/analysis.h"
#include "server/agent/session/choice.h"
#include "server/agent/session/host_lines.h"

namespace offload::agent::openmp::gnu {

namespace {

using Kind = Directive::Kind;
using Function = void(void*);

constexpr unsigned nowait_flag = 1;
constexpr unsigned exit_flag = 2;
/// GCC passes this device number when a directive's `if` clause is false.
constexpr int host_on_purpose = -2;

struct Maps {
    size_t count;
    void** addresses;
    const size_t* sizes;
    const uint16_t* kinds;
};

struct Launching {
    Function* body;
    Directive region;
};
thread_local Launching* launching = nullptr;
thread_local bool in_region = false;
thread_local std::vector<Directive> data_regions;

bool follows(int device) {
    static auto* const count = runtime_function<int()>("omp_get_num_devices");
    return is_watched() && device != host_on_purpose && count() == 0;
}

/// A device gets the current pointers and array descriptors of what a directive maps, even where
/// those lie in a mapping that is present.
void send_pointers(const Maps& maps) {
    for (size_t index = 0; index < maps.count; ++index) {
        const auto begin = reinterpret_cast<uintptr_t>(maps.addresses[index]);
        if (const uint64_t size = pointer_bytes(maps.kinds[index], maps.sizes[index]); size != 0) {
            mappings().lock()->transfer({begin, begin + size}, true);
        }
    }
}

Directive directive_from(Kind kind, Place place, const Maps& maps) {
    Directive directive{kind, std::move(place)};
    for (size_t index = 0; index < maps.count; ++index) {
        std::optional<Clause> clause = clause_of_kind(maps.kinds[index], kind);
        if (clause && maps.sizes[index] != 0 && maps.addresses[index] != nullptr) {
            clause->host = reinterpret_cast<uintptr_t>(maps.addresses[index]);
            clause->size = maps.sizes[index];
            directive.clauses.push_back(std::move(*clause));
        }
    }
    name_clauses(directive);
    send_pointers(maps);
    return directive;
}

void enter(const Directive& directive) {
    const auto all = mappings().lock();
    for (const Clause& clause : directive.clauses) {
        MappingPointer mapping = all->at(clause.host);
        if (!mapping) {
            mapping = std::make_shared<Mapping>();
            mapping->clause = clause;
            mapping->device_address = clause.host;
            mapping->mapped = {directive.place, mapping->title() + " mapped"};
            if (is_checked()) {
                mapping->track_contents();
            }
            all->add(mapping);
        }
        if ((++mapping->references == 1 || clause.always) && clause.to) {
            all->transfer({clause.host, clause.host + clause.size}, true);
        }
    }
}

void leave(const Directive& directive) {
    const auto all = mappings().lock();
    for (const Clause& clause : directive.clauses) {
        const MappingPointer mapping = all->at(clause.host);
        if (!mapping) {
            continue;
        }
        const bool last = --mapping->references == 0 || clause.deletes;
        if ((last || clause.always) && clause.from) {
            all->transfer({clause.host, clause.host + clause.size}, false);
        }
        if (last) {
            all->remove(mapping->device_address, &directive);
        }
    }
}

void run_region(void* data) {
    const Launching& launch = *launching;
    const RuntimeCall call(launch.region.return_address, true);
    std::optional<RunningRegion> running;
    track([&] {
        enter(launch.region);
        running.emplace(launch.region);
    });
    const bool outer = std::exchange(in_region, true);
    launch.body(data);
    in_region = outer;
    track([&] {
        running.reset();
        leave(launch.region);
    });
}

void say_what_is_missed() {
    debugger::remark(is_analysed() ? "libgomp has no device, so regions fall back to the host's "
                                     "memory. Only stale mappings and "
                                     "leaks were checked: not accesses beyond a section, unmapped "
                                     "pointers, unwritten memory or "
                                     "`declare target` variables."
                                   : "libgomp has no device, so regions fall back to the host's "
                                     "memory, where mapping bugs do not "
                                     "show. `gdb-offload check` finds some of them.");
}

struct Team {
    Function* body;
    void* data;
    ThreadPosition league;
};

void run_in_team(void* given) {
    static auto* const thread = runtime_function<int()>("omp_get_thread_num");
    static auto* const threads = runtime_function<int()>("omp_get_num_threads");
    const Team& team = *static_cast<const Team*>(given);
    enter_team({team.league.team, team.league.teams, static_cast<uint32_t>(thread()),
                static_cast<uint32_t>(threads())});
    prepare_thread_for_crash();
    const bool outer = std::exchange(in_region, true);
    team.body(team.data);
    in_region = outer;
    leave_team();
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): GCC's names.
#pragma GCC visibility push(default)
extern "C" {

void GOMP_target_ext(int device, Function* body, size_t count, void** addresses, size_t* sizes,
                     uint16_t* kinds, unsigned flags, void** dependences, void** arguments) {
    static auto* const real = runtime_function<decltype(GOMP_target_ext)>(__func__);
    const uintptr_t caller = OFFLOAD_CALLER;
    const RuntimeCall call(caller, false);
    Launching launch{body};
    track([&] {
        if (!is_watched() || device == host_on_purpose) {
            return;
        }
        const Place place = place_at(reinterpret_cast<uintptr_t>(body));
        Directive& region = launch.region =
            directive_from(Kind::region, place, {count, addresses, sizes, kinds});
        region.name = region_name(
            contains(place.function, "._omp_fn.") ? place.function : "a._omp_fn.", place.line);
        region.return_address = caller;
        region.code = reinterpret_cast<uintptr_t>(body);
        announce(region);
        if (follows(device)) {
            say_what_is_missed();
        } else if (is_analysed()) {
            count_unanalysed(choose_launch(region.name, nullptr), region.name,
                             "libgomp runs it on a GPU");
        }
    });
    if (!follows(device) || launch.region.code == 0) {
        return real(device, body, count, addresses, sizes, kinds, flags, dependences, arguments);
    }
    // run_region finds the launch in a thread-local variable, so it must run now and on this
    // thread. We therefore drop `nowait`, which OpenMP allows.
    Launching* outer = std::exchange(launching, &launch);
    real(device, run_region, count, addresses, sizes, kinds, flags & ~nowait_flag, dependences,
         arguments);
    launching = outer;
}

void GOMP_target_data_ext(int device, size_t count, void** addresses, size_t* sizes,
                          uint16_t* kinds) {
    const uintptr_t caller = OFFLOAD_CALLER;
    const RuntimeCall call(caller, true);
    track([&] {
        enter(data_regions.emplace_back(follows(device)
                                            ? directive_from(Kind::enter, place_at(caller - 1),
                                                             {count, addresses, sizes, kinds})
                                            : Directive{}));
    });
    runtime_function<decltype(GOMP_target_data_ext)>(__func__)(device, count, addresses, sizes,
                                                               kinds);
}

void GOMP_target_end_data() {
    const RuntimeCall call(OFFLOAD_CALLER, true);
    runtime_function<decltype(GOMP_target_end_data)>(__func__)();
    if (!data_regions.empty()) {
        track([&] { leave(data_regions.back()); });
        data_regions.pop_back();
    }
}

void GOMP_target_update_ext(int device, size_t count, void** addresses, size_t* sizes,
                            uint16_t* kinds, unsigned flags, void** dependences) {
    const uintptr_t caller = OFFLOAD_CALLER;
    const RuntimeCall call(caller, false);
    runtime_function<decltype(GOMP_target_update_ext)>(__func__)(device, count, addresses, sizes,
                                                                 kinds, flags, dependences);
    track([&] {
        for (const Clause& clause :
             follows(device)
                 ? directive_from(Kind::update, {}, {count, addresses, sizes, kinds}).clauses
                 : std::vector<Clause>()) {
            mappings().lock()->transfer({clause.host, clause.host + clause.size}, clause.to);
        }
    });
}

void GOMP_target_enter_exit_data(int device, size_t count, void** addresses, size_t* sizes,
                                 uint16_t* kinds, unsigned flags, void** dependences) {
    const uintptr_t caller = OFFLOAD_CALLER;
    const RuntimeCall call(caller, false);
    runtime_function<decltype(GOMP_target_enter_exit_data)>(__func__)(
        device, count, addresses, sizes, kinds, flags, dependences);
    track([&] {
        if (follows(device)) {
            const bool exits = (flags & exit_flag) != 0;
            (exits ? leave
                   : enter)(directive_from(exits ? Kind::exit : Kind::enter, place_at(caller - 1),
                                           {count, addresses, sizes, kinds}));
        }
    });
}

/// The teams run one after another, and each begins when this returns true.
bool GOMP_teams4(unsigned least, unsigned most, unsigned thread_limit, bool first) {
    static auto* const real = runtime_function<decltype(GOMP_teams4)>(__func__);
    static auto* const team = runtime_function<int()>("omp_get_team_num");
    static auto* const teams = runtime_function<int()>("omp_get_num_teams");
    const bool begins = real(least, most, thread_limit, first);
    if (in_region) {
        leave_team();
        enter_team({static_cast<uint32_t>(team()), static_cast<uint32_t>(teams())});
    }
    return begins;
}

// Each of these functions takes a function, its data and at most six more integers.
#define OFFLOAD_PARALLEL(name)                                                                     \
    void name(Function* body, void* data, long a, long b, long c, long d, long e, long f) {        \
        static auto* const real = runtime_function<decltype(name)>(__func__);                      \
        Team team{body, data, own_position()};                                                     \
        in_region ? real(run_in_team, &team, a, b, c, d, e, f)                                     \
                  : real(body, data, a, b, c, d, e, f);                                            \
    }
OFFLOAD_PARALLEL(GOMP_parallel)
OFFLOAD_PARALLEL(GOMP_parallel_sections)
OFFLOAD_PARALLEL(GOMP_parallel_loop_dynamic)
OFFLOAD_PARALLEL(GOMP_parallel_loop_guided)
OFFLOAD_PARALLEL(GOMP_parallel_loop_runtime)
OFFLOAD_PARALLEL(GOMP_parallel_loop_nonmonotonic_dynamic)
OFFLOAD_PARALLEL(GOMP_parallel_loop_nonmonotonic_guided)
OFFLOAD_PARALLEL(GOMP_parallel_loop_nonmonotonic_runtime)
OFFLOAD_PARALLEL(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

} // namespace offload::agent::openmp::gnu
