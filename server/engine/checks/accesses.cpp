#include "server/engine/checks/accesses.h"

#include "server/contracts/locations.h"
#include "server/engine/checks/parallel_run.h"

#include <cstring>

namespace offload::engine {

namespace {

void* pointer_to(uintptr_t address) {
    return reinterpret_cast<void*>(address);
}

uint32_t current_item() {
    return static_cast<uint32_t>(running_ids().local_index);
}

/// Whether a fault at an address with this shadow code is left to another finding. A check of
/// bounds alone makes none for an unwritten address.
bool has_other_cause(const Findings& findings, uint8_t address_code) {
    return findings.settings().checks == Checks::bounds ? address_code == shadow::excused
                                                        : address_code != shadow::written;
}

} // namespace

void* Accesses::spare(uint64_t size) {
    spare_.resize(std::max(spare_.size(), (size / sizeof(std::max_align_t)) + 1));
    return std::memset(spare_.data(), 0, size);
}

Accesses::Target Accesses::admit_stray(const Area& area, const Attempt& attempt, bool quiet) {
    findings_.abandon_if_parallel();
    if (!memory_map_) {
        memory_map_.emplace();
    }
    const MemoryMap::Mapping* mapping =
        area.kind == Area::Kind::null
            ? nullptr
            : memory_map_->find({attempt.address, attempt.address + attempt.size});
    const bool allowed =
        mapping != nullptr && (attempt.writes ? mapping->writable : mapping->readable);
    // The kernel's own constants and private variables are no fault here. Constants may point to
    // each other, and a variable may be reached by arithmetic alone.
    const bool own = mapping != nullptr && (mapping->file.starts_with(module_prefix) ||
                                            WorkGroup::running().is_private(attempt.address));
    if (!quiet && !own) {
        report_stray_pointer(findings_, area, attempt, mapping != nullptr && mapping->readable);
    }
    return {allowed && !quiet};
}

Accesses::Target Accesses::admit(Area& claimed, const Attempt& attempt, uint8_t address_code) {
    unwritten_.consume(address_code, attempt.site, ValueUse::address);
    const bool quiet = has_other_cause(findings_, address_code);
    Area* area = &claimed;
    if (area->kind == Area::Kind::trusted) {
        return {true};
    }
    if (area->kind == Area::Kind::unknown) {
        Area& found = areas_.find(attempt.address);
        area = found.kind != Area::Kind::unknown ? &found : area;
    }
    if (area->kind == Area::Kind::unknown || area->kind == Area::Kind::null) {
        return admit_stray(*area, attempt, quiet);
    }
    if (area->defect != Area::Defect::none || !area->holds(attempt.address, attempt.size)) {
        if (!quiet) {
            (area->defect != Area::Defect::none ? report_defect
                                                : report_out_of_bounds)(findings_, *area, attempt);
        }
        if (attempt.writes && area->storage) {
            findings_.mark_faulty(area->storage.get());
        }
        const bool partly =
            !quiet && area->defect == Area::Defect::none && area->holds(attempt.address, 1);
        return {.inside = partly && (!attempt.writes || area->writable != 0)
                              ? area->base + area->size - attempt.address
                              : 0};
    }
    if (ParallelPart* part = areas_.part(); part != nullptr && area->buffer && attempt.size > 0) {
        const uint64_t offset = attempt.address - area->base;
        const AccessKind plain = attempt.writes ? AccessKind::write : AccessKind::read;
        part->touch(*area, {offset, offset + attempt.size},
                    attempt.reads && attempt.writes ? AccessKind::atomic : plain);
    }
    if (!quiet && (attempt.address & (attempt.alignment - 1)) != 0) {
        check_alignment(findings_, *area, attempt);
    }
    if (attempt.size > 0 && area->kind != Area::Kind::private_memory &&
        ((attempt.reads && area->readable + area->marked_readable == 0) ||
         (attempt.writes && area->writable + area->marked_writable == 0))) {
        report_access_mode(findings_, *area, attempt);
        findings_.mark_faulty(area->storage.get());
        return {area->buffer != nullptr, area->buffer ? area : nullptr};
    }
    return {true, area};
}

std::optional<Conflict> Accesses::record(const Area& area, Span span, const Access& access) {
    History& history = area.storage->history();
    const ParallelPart* part = area.buffer ? areas_.part() : nullptr;
    if (part == nullptr) {
        return races_.record(history, span, access, area.settled, area.complete_before);
    }
    std::optional<Conflict> conflict;
    for (uint64_t end = 0; span.begin < span.end && !conflict; span.begin = end) {
        end = std::min(span.end, (span.begin / ParallelPart::line + 1) * ParallelPart::line);
        const std::scoped_lock lock(part->mutex_for(span.begin));
        conflict =
            races_.record(history, {span.begin, end}, access, area.settled, area.complete_before);
    }
    return conflict;
}

void Accesses::check_races(Area& area, const Attempt& attempt, Access access) {
    if (area.writes == 0) {
        return;
    }
    access.item = current_item();
    access.copier = running_state().copier;
    access.site = attempt.site;
    access.local = area.is_local != 0;
    const uint64_t begin = area.storage_offset + (attempt.address - area.base);
    const auto conflict = record(area, {begin, begin + attempt.size}, access);
    if (!conflict) {
        return;
    }
    Distance distance =
        conflict->stamp < last_barrier_ ? Distance::barrier_without_fence : Distance::same_phase;
    if (conflict->stamp < races_.group_start()) {
        distance =
            conflict->stamp < launch_.first_epoch ? Distance::other_command : Distance::other_group;
    }
    findings_.mark_faulty(area.storage.get());
    report_race(findings_, races_.order(), launch_, area, attempt,
                {access, *conflict, distance, last_barrier_site_});
}

void* Accesses::load(Area& area, const Attempt& attempt, uint8_t address_code, uint8_t* codes,
                     bool tolerates_atomics) {
    const Target target = admit(area, attempt, address_code);
    if (target.area == nullptr || address_code != shadow::written) {
        std::memset(codes,
                    target.allowed && address_code == shadow::written ? shadow::written
                                                                      : shadow::excused,
                    attempt.size);
    } else {
        check_races(*target.area, attempt, {.tolerates_atomics = tolerates_atomics});
        unwritten_.load(*target.area, attempt.address - target.area->base, {codes, attempt.size},
                        attempt.site);
    }
    if (target.inside > 0) {
        return std::memcpy(spare(attempt.size), pointer_to(attempt.address), target.inside);
    }
    return target.allowed ? pointer_to(attempt.address) : spare(attempt.size);
}

void* Accesses::store(Area& area, const Attempt& attempt, uint8_t address_code, const void* value,
                      const uint8_t* codes) {
    const Target target = admit(area, attempt, address_code);
    if (target.inside > 0) {
        std::memmove(pointer_to(attempt.address), value, target.inside);
    }
    if (target.area != nullptr) {
        const uint64_t offset = attempt.address - target.area->base;
        if (address_code == shadow::written && target.area->writes != 0) {
            const bool same = std::memcmp(pointer_to(attempt.address), value, attempt.size) == 0;
            check_races(*target.area, attempt, {.kind = AccessKind::write, .same_value = same});
        }
        if (codes != nullptr) {
            unwritten_.store(*target.area, offset, {codes, attempt.size}, attempt.site);
        } else {
            std::memset(pointer_to(target.area->shadow + offset), shadow::written, attempt.size);
        }
    }
    return target.allowed ? pointer_to(attempt.address) : spare(attempt.size);
}

bool Accesses::vouch(Area& area, const Attempt& attempt) {
    if (!attempt.writes) {
        bytes_.resize(attempt.size);
        return load(area, attempt, shadow::written, bytes_.data(), false) ==
                   pointer_to(attempt.address) &&
               std::ranges::max(bytes_) == shadow::written;
    }
    const Target target = admit(area, attempt, shadow::written);
    if (target.area != nullptr) {
        // Whether a write repeats a value depends on the order of the work-items, and a pack has
        // its own order. So here such a write counts as a race too.
        check_races(*target.area, attempt, {.kind = AccessKind::write});
        std::memset(pointer_to(target.area->shadow + attempt.address - target.area->base),
                    shadow::written, attempt.size);
    }
    return target.allowed;
}

void* Accesses::atomic(Area& area, const Attempt& attempt, uint8_t address_code, AtomicKind kind,
                       MemoryOrder order, MemoryScope scope) {
    const Target target = admit(area, attempt, address_code);
    if (ParallelPart* part = areas_.part();
        part != nullptr && target.area != nullptr && target.area->buffer) {
        part->count_atomic(kind, scope);
    }
    if (target.area != nullptr && address_code == shadow::written) {
        check_races(*target.area, attempt,
                    {.kind = attempt.writes ? AccessKind::atomic : AccessKind::read,
                     .tolerates_atomics = true,
                     .narrow = !is_wide(scope)});
        if (target.area->writes != 0) {
            races_.synchronise(current_item(), attempt.address, target.area->is_local != 0, kind,
                               order);
        }
        const uint64_t offset = attempt.address - target.area->base;
        uint64_t codes = 0;
        std::memcpy(&codes, pointer_to(target.area->shadow + offset),
                    std::min(attempt.size, sizeof codes));
        if (codes != 0 && (kind == AtomicKind::load || kind == AtomicKind::update)) {
            bytes_.resize(attempt.size);
            unwritten_.load(*target.area, offset, bytes_, attempt.site);
            unwritten_.consume(std::ranges::max(bytes_), attempt.site, ValueUse::stored);
        }
        if (codes != 0 && attempt.writes) {
            std::memset(pointer_to(target.area->shadow + offset), shadow::written, attempt.size);
        }
    }
    return target.allowed ? pointer_to(attempt.address) : spare(attempt.size);
}

void* Accesses::count(Area& area, uintptr_t address, uint32_t site) {
    const uint64_t offset = address - area.base;
    uint32_t codes = 0;
    if (!area.storage || !area.holds(address, sizeof codes) || offset % sizeof codes != 0 ||
        area.readable + area.marked_readable == 0 || area.writable + area.marked_writable == 0) {
        return nullptr;
    }
    std::memcpy(&codes, pointer_to(area.shadow + offset), sizeof codes);
    if (codes != 0) {
        return nullptr;
    }
    void* counter =
        area.marks != nullptr ? areas_.part()->counter(area, offset) : pointer_to(address);
    if (area.writes != 0 &&
        !races_.repeats_update(area.storage->history(),
                               (area.storage_offset + offset) / sizeof codes, area.settled)) {
        check_races(area, {address, sizeof codes, site, true, true},
                    {.kind = AccessKind::atomic, .tolerates_atomics = true});
    }
    return counter;
}

void* Accesses::stray(const Variable& variable, const Attempt& attempt, uint8_t address_code) {
    unwritten_.consume(address_code, attempt.site, ValueUse::address);
    if (!has_other_cause(findings_, address_code)) {
        report_out_of_bounds(
            findings_,
            {.kind = Area::Kind::private_memory, .size = variable.size, .variable = &variable},
            attempt);
    }
    auto* bytes = static_cast<uint8_t*>(spare(2 * attempt.size));
    std::memset(bytes + attempt.size, shadow::excused, attempt.size);
    return bytes;
}

bool Accesses::copy(Area& to, const Attempt& write, uint8_t to_code, Area& from, uintptr_t source,
                    uint8_t from_code) {
    if (write.size == 0) {
        return false;
    }
    const Attempt read{source, write.size, write.site, true, false};
    // The size may be garbage, so a large copy is checked before we allocate room for its codes.
    if (constexpr uint64_t large = 1 << 20;
        write.size > large &&
        (!admit(from, read, from_code).allowed || !admit(to, write, to_code).allowed)) {
        return false;
    }
    bytes_.resize(write.size);
    const void* data = load(from, read, from_code, bytes_.data(), false);
    if (store(to, write, to_code, data, bytes_.data()) != pointer_to(write.address)) {
        return false;
    }
    if (data != pointer_to(source)) {
        std::memset(pointer_to(write.address), 0, write.size);
        return false;
    }
    areas_.copy_stored_pointers(write.address, source, write.size);
    return true;
}

bool Accesses::fill(Area& area, const Attempt& attempt, uint8_t address_code, uint8_t byte) {
    if (attempt.size == 0 || (!area.holds(attempt.address, attempt.size) &&
                              !admit(area, attempt, address_code).allowed)) {
        return false;
    }
    bytes_.assign(attempt.size, byte);
    return store(area, attempt, address_code, bytes_.data(), nullptr) ==
           pointer_to(attempt.address);
}

} // namespace offload::engine
