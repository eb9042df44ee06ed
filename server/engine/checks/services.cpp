// The functions that checked code calls. server/compiler/checks generates the calls.
#include "server/agent/session/debugger.h"
#include "server/engine/checks/running.h"

#include <cstring>

using namespace offload;
using namespace offload::agent;
using namespace offload::agent::checks;

namespace {

Area& area_of(AreaHeader* region) {
    return *static_cast<Area*>(region);
}

Attempt reading(uintptr_t address, uint64_t size, uint32_t site) {
    return {address, size, resolve(site), true, false};
}

Attempt writing(uintptr_t address, uint64_t size, uint32_t site) {
    return {address, size, resolve(site), false, true};
}

/// Out of line, to keep what changes from one round to the next out of the waiting stack.
[[gnu::noinline]] void give_up_if_stuck(uintptr_t address, uint32_t site, bool same_state) {
    WorkGroup& group = WorkGroup::running();
    if (running()->waits.is_stuck(address, resolve(site), same_state, group.item_count())) {
        group.abandon();
    }
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

AreaHeader* gdb_offload_argument(uint32_t index) noexcept {
    return &running()->areas.argument(index);
}

AreaHeader* gdb_offload_trusted() noexcept {
    return &running()->areas.trusted();
}

AreaHeader* gdb_offload_variable(uintptr_t address, uint8_t* twin, uint32_t index) noexcept {
    return &running()->areas.variable(address, twin, index);
}

AreaHeader* gdb_offload_find(uintptr_t address) noexcept {
    return &running()->areas.find(address);
}

/// Its argument has to exist, and that is all.
void gdb_offload_expose(AreaHeader* /*region*/) noexcept {}

AreaHeader* gdb_offload_recall(uintptr_t slot, uintptr_t pointer) noexcept {
    return &running()->areas.recall(slot, pointer);
}

void gdb_offload_remember(uintptr_t slot, uintptr_t pointer, AreaHeader* region) noexcept {
    running()->areas.remember(slot, pointer, area_of(region));
}

void* gdb_offload_load(AreaHeader* region, uintptr_t address, uint64_t size, uint32_t site,
                       uint32_t doubt, uint8_t* codes, uint32_t tolerates_atomics) noexcept {
    return running()->accesses.load(area_of(region), reading(address, size, site), doubt, codes,
                                    tolerates_atomics != 0);
}

void* gdb_offload_store(AreaHeader* region, uintptr_t address, uint64_t size, uint32_t site,
                        uint32_t doubt, const void* value, const uint8_t* codes) noexcept {
    return running()->accesses.store(area_of(region), writing(address, size, site), doubt, value,
                                     codes);
}

uint64_t gdb_offload_copy(AreaHeader* to, uintptr_t address, uint64_t size, uint32_t site,
                          uint32_t doubt, AreaHeader* from, uintptr_t source,
                          uint32_t source_doubt) noexcept {
    return running()->accesses.copy(area_of(to), writing(address, size, site), doubt, area_of(from),
                                    source, source_doubt)
               ? size
               : 0;
}

uint64_t gdb_offload_fill(AreaHeader* region, uintptr_t address, uint64_t size, uint32_t site,
                          uint32_t doubt, uint32_t byte) noexcept {
    return running()->accesses.fill(area_of(region), writing(address, size, site), doubt, byte)
               ? size
               : 0;
}

void* gdb_offload_atomic(AreaHeader* region, uintptr_t address, uint64_t size, uint32_t site,
                         uint32_t doubt, AtomicKind kind, MemoryOrder order,
                         MemoryScope scope) noexcept {
    const Attempt attempt{address, size, resolve(site),
                          kind != AtomicKind::store && kind != AtomicKind::exchange,
                          kind != AtomicKind::load};
    void* data = running()->accesses.atomic(area_of(region), attempt, doubt, kind, order, scope);
    if (running()->command.kernel->uses_atomic_or_volatile_result) {
        running()->waits.note_atomic(data, size);
    }
    return data;
}

/// For an atomic addition to an integer of four bytes.
void* gdb_offload_count(AreaHeader* region, uintptr_t address, uint64_t size, uint32_t site,
                        uint32_t doubt, AtomicKind kind, MemoryOrder order,
                        MemoryScope scope) noexcept {
    Running& checks = *running();
    const bool plain = doubt == shadow::written && is_wide(scope) &&
                       !checks.command.kernel->uses_atomic_or_volatile_result;
    void* counter =
        plain ? checks.accesses.count(area_of(region), address, resolve(site)) : nullptr;
    return counter != nullptr
               ? counter
               : gdb_offload_atomic(region, address, size, site, doubt, kind, order, scope);
}

void* gdb_offload_stray(uint32_t variable, uint64_t offset, uint64_t size, uint32_t site,
                        uint32_t doubt, uint32_t writes) noexcept {
    return running()->accesses.stray(running()->command.manifest->variables[variable],
                                     (writes != 0 ? writing : reading)(offset, size, site), doubt);
}

void gdb_offload_use(uint8_t* codes, uint32_t lanes, uint32_t lane_bytes, uint32_t site) noexcept {
    for (uint8_t* lane = codes; lane < codes + (size_t{lanes} * lane_bytes); lane += lane_bytes) {
        std::memset(
            lane,
            running()->unwritten.use(*std::max_element(lane, lane + lane_bytes), resolve(site)),
            lane_bytes);
    }
}

void gdb_offload_consume(uint32_t code, uint32_t site, Purpose purpose) noexcept {
    running()->unwritten.consume(code, resolve(site), purpose);
}

void gdb_offload_divide(uint32_t site) noexcept {
    running()->findings.add(FindingKind::division_by_zero, resolve(site), [&](Finding& finding) {
        finding.locations = {running()->findings.here(resolve(site), "division")};
        finding.message = Findings::who() + " divided an integer by zero";
        finding.advice =
            "Test the divisor first. A device does not trap; it goes on with an arbitrary result.";
    });
}

void gdb_offload_fence(uint32_t flags, MemoryOrder order) noexcept {
    running()->races.fence(static_cast<uint32_t>(running_ids().local_index), flags, order);
}

void gdb_offload_decide(uint64_t value) noexcept {
    running()->waits.note_decider(value);
}

void gdb_offload_wait_again() noexcept {
    running()->waits.note_round(running_ids().local_index);
}

void gdb_offload_step() noexcept {
    running()->waits.note_step();
}

void gdb_offload_step_in_wait() noexcept {
    running()->waits.note_step_in_wait(running_ids().local_index);
}

void gdb_offload_poll(uintptr_t address, uint32_t site) noexcept {
    if (running()->waits.poll(address)) {
        give_up_if_stuck(
            address, site,
            WorkGroup::running().yield(reinterpret_cast<uintptr_t>(__builtin_frame_address(0))));
    }
}

} // extern "C"
#pragma GCC visibility pop
