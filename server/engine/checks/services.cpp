// The services that a checked copy of a kernel calls.
#include "server/engine/context/services.h"

#include "server/engine/checks/thread_checks.h"

#include <cstring>

namespace offload::engine {

namespace {

CheckSet& checks() {
    return ThreadChecks::running();
}

uint32_t resolve(uint32_t site) {
    return site == callers_site ? running_state().site : site;
}

uintptr_t as_number(const void* address) {
    return reinterpret_cast<uintptr_t>(address);
}

Area& area_of(AreaHeader* area) {
    return *static_cast<Area*>(area);
}

Attempt reading(const void* address, uint64_t size, uint32_t site, uint32_t alignment = 1) {
    return {as_number(address), size, resolve(site), true, false, alignment};
}

Attempt writing(const void* address, uint64_t size, uint32_t site, uint32_t alignment = 1) {
    return {as_number(address), size, resolve(site), false, true, alignment};
}

/// A deadlock is recognised by a waiting work-item's stack staying the same. This is not inlined,
/// so that its variables, which change in each round, are not in that stack.
[[gnu::noinline]] void give_up_if_stuck(const void* address, uint32_t site, bool same_state) {
    WorkGroup& group = WorkGroup::running();
    if (checks().waits.is_stuck(as_number(address), resolve(site), same_state,
                                group.item_count())) {
        group.abandon();
    }
}

} // namespace

AreaHeader* gdb_offload_argument(uint32_t index) noexcept {
    return &checks().areas.argument(index);
}

AreaHeader* gdb_offload_trusted() noexcept {
    return &checks().areas.trusted();
}

AreaHeader* gdb_offload_variable(const void* address, uint8_t* shadow, uint32_t index) noexcept {
    return &checks().areas.variable(as_number(address), shadow, index);
}

AreaHeader* gdb_offload_find(const void* address) noexcept {
    return &checks().areas.find(as_number(address));
}

/// This does nothing. The call only makes the kernel declare the area, so that the engine can later
/// find it by address.
void gdb_offload_expose(AreaHeader* /*area*/) noexcept {}

AreaHeader* gdb_offload_recall(const void* slot, const void* pointer) noexcept {
    return &checks().areas.recall(as_number(slot), as_number(pointer));
}

void gdb_offload_remember(const void* slot, const void* pointer, AreaHeader* area) noexcept {
    checks().areas.remember(as_number(slot), as_number(pointer), area_of(area));
}

void* gdb_offload_load(AreaHeader* area, const void* address, uint64_t size, uint32_t site,
                       uint32_t doubt, uint8_t* codes, uint32_t tolerates_atomics,
                       uint32_t alignment) noexcept {
    return checks().accesses.load(area_of(area), reading(address, size, site, alignment), doubt,
                                  codes, tolerates_atomics != 0);
}

void* gdb_offload_store(AreaHeader* area, const void* address, uint64_t size, uint32_t site,
                        uint32_t doubt, const void* value, const uint8_t* codes,
                        uint32_t alignment) noexcept {
    return checks().accesses.store(area_of(area), writing(address, size, site, alignment), doubt,
                                   value, codes);
}

void gdb_offload_vouch(AreaHeader* area, const void* address, uint64_t size, uint32_t site,
                       uint32_t alignment, uint32_t writes) noexcept {
    if (!checks().accesses.vouch(
            area_of(area), (writes != 0 ? writing : reading)(address, size, site, alignment))) {
        gdb_offload_give_up();
    }
}

void gdb_offload_give_up() noexcept {
    checks().findings.abandon_if_parallel();
}

uint64_t gdb_offload_copy(AreaHeader* to, const void* address, uint64_t size, uint32_t site,
                          uint32_t doubt, AreaHeader* from, const void* source,
                          uint32_t source_doubt) noexcept {
    return checks().accesses.copy(area_of(to), writing(address, size, site), doubt, area_of(from),
                                  as_number(source), source_doubt)
               ? size
               : 0;
}

uint64_t gdb_offload_fill(AreaHeader* area, const void* address, uint64_t size, uint32_t site,
                          uint32_t doubt, uint32_t byte) noexcept {
    return checks().accesses.fill(area_of(area), writing(address, size, site), doubt, byte) ? size
                                                                                            : 0;
}

void* gdb_offload_atomic(AreaHeader* area, const void* address, uint64_t size, uint32_t site,
                         uint32_t doubt, AtomicKind kind, MemoryOrder order,
                         MemoryScope scope) noexcept {
    const Attempt attempt{as_number(address), size, resolve(site),
                          kind != AtomicKind::store && kind != AtomicKind::exchange,
                          kind != AtomicKind::load};
    void* data = checks().accesses.atomic(area_of(area), attempt, doubt, kind, order, scope);
    if (checks().command.kernel->uses_atomic_or_volatile_result) {
        checks().waits.note_atomic(data, size);
    }
    return data;
}

/// Kernels call this for an atomic addition to an integer of four bytes.
void* gdb_offload_count(AreaHeader* area, const void* address, uint64_t size, uint32_t site,
                        uint32_t doubt, AtomicKind kind, MemoryOrder order,
                        MemoryScope scope) noexcept {
    const bool plain = doubt == shadow::written && is_wide(scope) &&
                       !checks().command.kernel->uses_atomic_or_volatile_result;
    void* counter =
        plain ? checks().accesses.count(area_of(area), as_number(address), resolve(site)) : nullptr;
    return counter != nullptr
               ? counter
               : gdb_offload_atomic(area, address, size, site, doubt, kind, order, scope);
}

void* gdb_offload_stray(uint32_t variable, uint64_t offset, uint64_t size, uint32_t site,
                        uint32_t doubt, uint32_t writes) noexcept {
    return checks().accesses.stray(
        checks().command.manifest->variables[variable],
        (writes != 0 ? writing : reading)(reinterpret_cast<const void*>(offset), size, site, 1),
        doubt);
}

void gdb_offload_misalign(AreaHeader* area, const void* address, uint32_t alignment, uint32_t site,
                          uint32_t writes) noexcept {
    check_alignment(checks().findings, area_of(area),
                    (writes != 0 ? writing : reading)(address, 1, site, alignment));
}

void gdb_offload_overrun(AreaHeader* area, uint32_t variable, uint32_t inner_array, uint64_t index,
                         uint32_t site) noexcept {
    const Manifest& manifest = *checks().command.manifest;
    const InnerArray& array = manifest.inner_arrays[inner_array];
    Area own{.kind = Area::Kind::private_memory};
    if (area == nullptr) {
        own.variable = &manifest.variables[variable];
        own.size = own.variable->size;
    }
    const Area& whole = area != nullptr ? area_of(area) : own;
    report_overrun(checks().findings, whole, array, static_cast<int64_t>(index), resolve(site));
    if (array.writes && whole.storage) {
        checks().findings.mark_faulty(whole.storage.get());
    }
}

AreaHeader* gdb_offload_begin_life(const void* address, uint8_t* shadow, uint32_t index) noexcept {
    return &checks().areas.begin_life(as_number(address), shadow, index);
}

void gdb_offload_end_life(AreaHeader* area) noexcept {
    area_of(area).defect = Area::Defect::ended;
}

uint64_t gdb_offload_start_copy(const void* to, const void* from, uint64_t count, uint64_t stride,
                                uint64_t event, uint32_t site, uint32_t doubt) noexcept {
    return checks().copies.start({as_number(to), as_number(from), count, stride, event},
                                 resolve(site), doubt);
}

void gdb_offload_await_copies(AreaHeader* area, const void* events, uint32_t count, uint32_t site,
                              uint32_t doubt) noexcept {
    checks().copies.await(area_of(area), reading(events, count * sizeof(uint64_t), site), doubt);
}

void gdb_offload_end_copies() noexcept {
    checks().copies.end_item();
}

void gdb_offload_offer(LaneChoice choice, uint64_t operand, uint32_t code,
                       uint32_t doubt) noexcept {
    checks().shuffles.offer(choice, operand, code, doubt);
}

uint32_t gdb_offload_receive(uint32_t site) noexcept {
    return checks().shuffles.receive(resolve(site));
}

uint32_t gdb_offload_use_pixel(const void* image, uint32_t sampler, const void* coordinate,
                               uint32_t use, uint32_t site, uint32_t doubt,
                               uint32_t code) noexcept {
    return checks().images.use({image, sampler, coordinate, use, resolve(site)}, doubt, code);
}

void gdb_offload_miss_return(uint32_t site) noexcept {
    checks().findings.add(FindingKind::missing_return, resolve(site), [&](Finding& finding) {
        finding.locations = {checks().findings.here(resolve(site), "end reached")};
        finding.message = Findings::who() + " reached the end of " +
                          finding.locations[0].place.function +
                          " without a return statement, and its caller uses the result";
        finding.advice = "Return a value on every path.";
    });
}

void gdb_offload_compute(uint32_t operation, const std::byte* values, uint32_t lanes,
                         uint32_t site) noexcept {
    checks().numeric.judge(checks().command.manifest->operations[operation], values, lanes,
                           resolve(site));
}

void gdb_offload_use(uint8_t* codes, uint32_t lanes, uint32_t lane_bytes, uint32_t site) noexcept {
    for (uint8_t* lane = codes; lane < codes + (size_t{lanes} * lane_bytes); lane += lane_bytes) {
        std::memset(
            lane, checks().unwritten.use(*std::max_element(lane, lane + lane_bytes), resolve(site)),
            lane_bytes);
    }
}

void gdb_offload_consume(uint32_t code, uint32_t site, ValueUse purpose) noexcept {
    checks().unwritten.consume(code, resolve(site), purpose);
}

void gdb_offload_divide(uint32_t site) noexcept {
    checks().findings.add(FindingKind::division_by_zero, resolve(site), [&](Finding& finding) {
        finding.locations = {checks().findings.here(resolve(site), "division")};
        finding.message = Findings::who() + " divided an integer by zero";
        finding.advice =
            "Test the divisor first. A device does not trap; it goes on with an arbitrary result.";
    });
}

void gdb_offload_fence(uint32_t flags, MemoryOrder order) noexcept {
    checks().races.fence(static_cast<uint32_t>(running_ids().local_index), flags, order);
}

void gdb_offload_decide(uint64_t value) noexcept {
    checks().waits.note_decider(value);
}

void gdb_offload_wait_again() noexcept {
    checks().waits.note_round(running_ids().local_index);
}

void gdb_offload_step() noexcept {
    checks().waits.note_step();
}

void gdb_offload_step_in_wait() noexcept {
    checks().waits.note_step_in_wait(running_ids().local_index);
}

void gdb_offload_poll(const void* address, uint32_t site) noexcept {
    if (checks().waits.poll(as_number(address))) {
        give_up_if_stuck(
            address, site,
            WorkGroup::running().yield(reinterpret_cast<uintptr_t>(__builtin_frame_address(0))));
    }
}

} // namespace offload::engine
