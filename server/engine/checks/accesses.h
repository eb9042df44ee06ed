#pragma once

#include "server/base/memory_map.h"
#include "server/engine/checks/faults.h"
#include "server/engine/checks/unwritten.h"
#include "server/engine/executor/work_group.h"
#include "server/engine/memory/races.h"

namespace offload::engine {

/// Checks memory accesses for bounds, access rights, races and unwritten values. Checked code
/// decides the common cases itself, and calls these functions for the rest.
///
/// Those that return a pointer give the address to use: the access's own, or scratch memory if the
/// access would do harm. `address_code` is the shadow code of the address itself, which says
/// whether the address was computed from an unwritten value. `codes` is the shadow of the value.
class Accesses {
public:
    Accesses(const Command& launch, Areas& areas, Findings& findings, Unwritten& unwritten,
             RaceDetector& races)
        : launch_(launch), areas_(areas), findings_(findings), unwritten_(unwritten),
          races_(races) {}

    void* load(Area& area, const Attempt& attempt, uint8_t address_code, uint8_t* codes,
               bool tolerates_atomics);
    /// `codes` is null if all of the value was written.
    void* store(Area& area, const Attempt& attempt, uint8_t address_code, const void* value,
                const uint8_t* codes);
    /// Checks and records an access of a vector copy. Returns whether it may be made as it is, and
    /// involves no unwritten byte.
    bool vouch(Area& area, const Attempt& attempt);
    void* atomic(Area& area, const Attempt& attempt, uint8_t address_code, AtomicKind kind,
                 MemoryOrder order, MemoryScope scope);
    /// A fast path for an atomic addition of four bytes with device scope, whose result is not
    /// used. Returns where to add, or null if the access needs the full check.
    void* count(Area& area, uintptr_t address, uint32_t site);
    /// Reports an access outside a private variable. Returns scratch memory, followed by its
    /// shadow.
    void* stray(const Variable& variable, const Attempt& attempt, uint8_t address_code);
    // These two return whether the kernel should go on to make the copy or the fill.
    bool copy(Area& to, const Attempt& write, uint8_t to_code, Area& from, uintptr_t source,
              uint8_t from_code);
    bool fill(Area& area, const Attempt& attempt, uint8_t address_code, uint8_t byte);

    void note_barrier() {
        last_barrier_ = running_state().epoch;
        last_barrier_site_ = running_state().site;
    }

private:
    struct Target {
        bool allowed = false;
        Area* area = nullptr; ///< Null if the memory has no shadow.
        /// For an access that is not allowed, how many of its first bytes are in bounds.
        uint64_t inside = 0;
    };

    Target admit(Area& claimed, const Attempt& attempt, uint8_t address_code);
    Target admit_stray(const Area& area, const Attempt& attempt, bool quiet);
    std::optional<Conflict> record(const Area& area, Span span, const Access& access);
    void check_races(Area& area, const Attempt& attempt, Access access);
    void* spare(uint64_t size);

    const Command& launch_;
    Areas& areas_;
    Findings& findings_;
    Unwritten& unwritten_;
    RaceDetector& races_;
    Stamp last_barrier_ = 0;
    uint32_t last_barrier_site_ = 0;
    std::optional<MemoryMap> memory_map_;
    std::vector<std::max_align_t> spare_;
    std::vector<uint8_t> bytes_;
};

} // namespace offload::engine
