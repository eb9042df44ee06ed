#include "server/agent/openmp/races/in_flight.h"

#include "server/agent/openmp/checks/mappings.h"
#include "server/agent/openmp/checks/wording.h"
#include "server/agent/session/debugger.h"
#include "server/agent/session/log.h"

#include <deque>
#include <set>

namespace offload::agent::openmp::races::in_flight {

namespace {

using Kind = Directive::Kind;
constexpr size_t max_in_flight = 256;

struct Flight {
    uint64_t number = 0;
    std::vector<Dependence> dependences;
    std::set<uint64_t> predecessors;
    const void* creator = nullptr;
    int level = 0;
    std::vector<Footprint> footprints;
};

struct Flights {
    std::deque<Flight> unwaited;
    std::optional<Flight> starting;
    uint64_t count = 0;
    std::map<uintptr_t, uint64_t*> tallies; ///< The host's races, by their instruction.
};

// These need no destructor, since the program's own destructors may still use OpenMP.
[[gnu::tls_model("initial-exec")]] constinit thread_local Flights* flights = nullptr;
constinit thread_local Recording* recording = nullptr;
constinit thread_local int parallel_level = 0;

bool must_follow(const std::vector<Dependence>& later, const std::vector<Dependence>& earlier) {
    return std::ranges::any_of(later, [&](const Dependence& one) {
        return std::ranges::any_of(earlier, [&](const Dependence& other) {
            return one.is_on_all_memory || other.is_on_all_memory ||
                   (one.address == other.address && (one.writes || other.writes));
        });
    });
}

std::set<uint64_t> predecessors_of(const std::vector<Dependence>& dependences) {
    std::set<uint64_t> found;
    const std::deque<Flight>& unwaited = flights->unwaited;
    for (auto flight = unwaited.rbegin(); flight != unwaited.rend(); ++flight) {
        if (!found.contains(flight->number) && must_follow(dependences, flight->dependences)) {
            found.insert(flight->number);
            found.insert(flight->predecessors.lower_bound(unwaited.front().number),
                         flight->predecessors.end());
        }
    }
    return found;
}

template <typename Test> void land_if(const Test& test) {
    if (flights != nullptr) {
        std::erase_if(flights->unwaited, test);
    }
}

/// Finds a touch of `bytes` that conflicts with a read of them, or with a write.
const Touch* find_conflict(const Footprint& region, Span bytes, bool writes, bool is_atomic) {
    for (auto touch = std::ranges::upper_bound(region.touches, bytes.begin, {},
                                               [](const Touch& each) { return each.bytes.end; });
         touch != region.touches.end() && touch->bytes.begin < bytes.end; ++touch) {
        if ((writes || touch->writes) && !(is_atomic && touch->is_atomic)) {
            return &*touch;
        }
    }
    return nullptr;
}

/// One side of a race: a region's access, or else a copy.
struct Side {
    const Directive& directive;
    const Touch* touch = nullptr;
    const Copy* copy = nullptr;

    [[nodiscard]] Location location() const {
        return touch != nullptr
                   ? access_location(directive, touch->pc, touch->writes, touch->is_atomic)
                   : Location{directive.place,
                              copy->to_device ? "copy to the device" : "copy to the host"};
    }
    [[nodiscard]] std::string deed() const {
        if (touch != nullptr) {
            return "region " + directive.name + (touch->writes ? " writes" : " reads");
        }
        return "the directive at " + describe(directive.place) + " copies";
    }
};

void report_flights(const Side& later, const Side& earlier, const Mapping& mapping) {
    Finding finding{
        .kind = FindingKind::kernel_race,
        .message = later.deed() + " bytes of " + mapping.title() + " that " + earlier.deed() +
                   " with `nowait`, and nothing orders the two",
        .advice = "Put `#pragma omp taskwait` before " + describe(later.directive.place) +
                  ", or give both directives a `depend` clause on " +
                  without_section(mapping.title()) + ".",
        .kernel = later.touch != nullptr ? later.directive.name : earlier.directive.name,
        .launch = later.touch != nullptr ? later.directive.number : earlier.directive.number,
        .locations = {later.location(), earlier.location()},
        .buffer = BufferFacts{without_section(mapping.title()), mapping.size()}};
    for (const Side* side : {&later, &earlier}) {
        if (side->touch != nullptr) {
            finding.locations.push_back({side->directive.place, "launched", side->directive.name});
        }
    }
    report(std::move(finding), false);
}

/// Finds a region's access that races with a copy of another directive's.
const Touch* find_conflict(const Footprint& region, const Copy& copy, Kind copier) {
    const Touch* touch =
        find_conflict(region, name_of_bytes(*copy.mapping, copy.on_device), copy.to_device, false);
    // Of several directives that map the same data, whichever is first or last makes the copy.
    const bool could_be_another =
        copier != Kind::update && touch != nullptr &&
        (copy.mapping->is_mapped_again || touch->mapping != copy.mapping.get());
    return could_be_another ? nullptr : touch;
}

void compare(const Footprint& later, const Footprint& earlier) {
    std::set<std::pair<uintptr_t, uintptr_t>> reported;
    for (const Touch& touch : later.touches) {
        const Touch* other = find_conflict(earlier, touch.bytes, touch.writes, touch.is_atomic);
        if (other != nullptr && reported.emplace(touch.pc, other->pc).second) {
            report_flights({later.directive, &touch}, {earlier.directive, other}, *touch.mapping);
        }
    }
    for (const bool later_copies : {true, false}) {
        const Footprint& copier = later_copies ? later : earlier;
        const Footprint& region = later_copies ? earlier : later;
        for (const Copy& copy : copier.copies) {
            const Kind kind = copier.directive.kind;
            if (const Touch* touch =
                    kind != Kind::region ? find_conflict(region, copy, kind) : nullptr) {
                const Side copying{copier.directive, nullptr, &copy};
                const Side accessing{region.directive, touch};
                report_flights(later_copies ? copying : accessing,
                               later_copies ? accessing : copying, *copy.mapping);
            }
        }
    }
}

/// A region's copy matters only for the bytes that it uses, unless it overwrites the host's write.
std::optional<Side> race_with_host(const Footprint& footprint, const Copy& copy,
                                   const Access& access) {
    const Mapping& mapping = *copy.mapping;
    const uint64_t shift = mapping.device_address - mapping.clause.host;
    const Span bytes =
        copy.on_device.within({access.bytes.begin + shift, access.bytes.end + shift});
    if (bytes.size() == 0 || (copy.to_device && !access.writes)) {
        return std::nullopt;
    }
    const Touch* touch =
        find_conflict(footprint, name_of_bytes(mapping, bytes), access.writes, false);
    if (touch == nullptr && footprint.directive.kind == Kind::region &&
        (copy.to_device || !access.writes)) {
        return std::nullopt;
    }
    return Side{footprint.directive, touch, &copy};
}

Finding host_race(const Access& access, const Side& side) {
    const Mapping& mapping = *side.copy->mapping;
    const uint64_t offset = access.bytes.begin - std::min(access.bytes.begin, mapping.clause.host);
    Finding finding{.kind = FindingKind::host_race,
                    .message = std::string("the host ") + (access.writes ? "wrote " : "read ") +
                               byte_of(mapping, offset) + ", which " + side.deed() +
                               " with `nowait`, before it waited for that",
                    .advice =
                        "Put `#pragma omp taskwait` before this access, or remove `nowait` at " +
                        describe(side.directive.place) + ".",
                    .locations = {here(access.writes ? "write" : "read"), side.location()},
                    .buffer = BufferFacts{without_section(mapping.title()), mapping.size(),
                                          static_cast<int64_t>(offset)}};
    finding.locations[0].is_read = !access.writes;
    if (side.touch != nullptr) {
        finding.locations.push_back({side.directive.place, "launched", side.directive.name});
    }
    return finding;
}

void note_repeated_mappings(const Directive& enter) {
    const auto all = mappings().lock();
    for (const auto& [address, mapping] : all->present()) {
        for (const Clause& clause : enter.clauses) {
            mapping->is_mapped_again |=
                mapping->on_host().overlaps({clause.host, clause.host + clause.size});
        }
    }
}

} // namespace

Deferred::Deferred(std::vector<Dependence> dependences, const void* creator) {
    flights = flights != nullptr ? flights : &lasting<Flights>();
    std::set<uint64_t> predecessors = predecessors_of(dependences);
    flights->starting = Flight{++flights->count, std::move(dependences), std::move(predecessors),
                               creator, parallel_level};
}

Deferred::~Deferred() {
    if (flights->starting) {
        flights->unwaited.push_back(*std::exchange(flights->starting, std::nullopt));
    }
    if (flights->unwaited.size() > max_in_flight) {
        flights->unwaited.pop_front();
    }
}

Recording::Recording(const Directive& directive)
    : directive_(directive), outer_(std::exchange(recording, this)) {
    if (flights != nullptr && (flights->starting || !flights->unwaited.empty())) {
        footprint_.emplace();
    }
    if (directive.kind == Kind::enter) {
        note_repeated_mappings(directive);
    }
}

Recording::~Recording() {
    recording = outer_;
    if (!footprint_) {
        return;
    }
    try {
        footprint_->directive = directive_;
        std::optional<Flight>& own = flights->starting;
        for (const Flight& flight : flights->unwaited) {
            if (!own || !own->predecessors.contains(flight.number)) {
                std::ranges::for_each(flight.footprints, [&](const Footprint& earlier) {
                    compare(*footprint_, earlier);
                });
            }
        }
        if (own) {
            own->footprints.push_back(std::move(*footprint_));
        }
    } catch (const std::exception& error) {
        debugger::remark(std::string("a directive was not checked for races: ") + error.what());
    }
}

Footprint* Recording::footprint() {
    return recording != nullptr && recording->footprint_ ? &*recording->footprint_ : nullptr;
}

void note_copy(uintptr_t host, Span on_device, bool to_device) {
    Footprint* footprint = Recording::footprint();
    MappingPointer mapping =
        footprint != nullptr ? mappings().lock()->at(on_device.begin) : nullptr;
    // The runtime also copies from buffers of its own, to attach pointers.
    if (mapping && mapping->clause.host != 0 &&
        host - mapping->clause.host == on_device.begin - mapping->device_address) {
        footprint->copies.push_back({std::move(mapping), on_device, to_device});
    }
}

void check_host_access(const Access& access) {
    if (flights == nullptr || flights->starting || recording != nullptr) {
        return;
    }
    for (const Flight& flight : flights->unwaited) {
        for (const Footprint& footprint : flight.footprints) {
            for (const Copy& copy : footprint.copies) {
                if (const std::optional<Side> side = race_with_host(footprint, copy, access)) {
                    uint64_t*& tally = flights->tallies[access.pc];
                    if (tally != nullptr) {
                        ++*tally;
                    } else {
                        tally = &report(host_race(access, *side));
                    }
                    return;
                }
            }
        }
    }
}

void note_wait(const std::vector<Dependence>& dependences) {
    if (flights != nullptr) {
        const std::set<uint64_t> waited = predecessors_of(dependences);
        land_if([&](const Flight& flight) { return waited.contains(flight.number); });
    }
}

void note_full_wait() {
    // A wait inside a region is for the region's own tasks.
    if (recording == nullptr) {
        land_if([](const Flight& flight) { return flight.level >= parallel_level; });
    }
}

void note_parallel_begin() {
    ++parallel_level;
}

void note_parallel_end() {
    note_full_wait();
    --parallel_level;
}

void note_task_end(const void* task) {
    land_if([&](const Flight& flight) { return flight.creator == task; });
}

} // namespace offload::agent::openmp::races::in_flight
