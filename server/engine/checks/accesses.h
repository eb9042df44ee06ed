#pragma once

#include "server/base/memory_map.h"
#include "server/engine/checks/faults.h"
#include "server/engine/checks/unwritten.h"
#include "server/engine/executor/work_group.h"
#include "server/engine/memory/races.h"

namespace offload::engine {

/// Checks the accesses that compiled code cannot pass by itself. Each function returns the address
/// to use: the access's own, or a harmless one. `doubt` is the shadow code of the address.
class Accesses {
public:
    Accesses(const Command& launch, Areas& areas, Findings& findings, Unwritten& unwritten,
             RaceDetector& races)
        : launch_(launch), areas_(areas), findings_(findings), unwritten_(unwritten),
          races_(races) {}

    void* load(Area& area, const Attempt& attempt, uint8_t doubt, uint8_t* codes,
               bool tolerates_atomics);
    /// `codes` is null if all of the value was written.
    void* store(Area& area, const Attempt& attempt, uint8_t doubt, const void* value,
                const uint8_t* codes);
    void* atomic(Area& area, const Attempt& attempt, uint8_t doubt, AtomicKind kind,
                 MemoryOrder order, MemoryScope scope);
    /// The common case of a wide atomic addition of four bytes, whose result nobody looks at. Null
    /// if it is not that case.
    void* count(Area& area, uintptr_t address, uint32_t site);
    /// For a private variable. A shadow follows the bytes that it returns.
    void* stray(const Variable& variable, const Attempt& attempt, uint8_t doubt);
    // These return whether to go ahead.
    bool copy(Area& to, const Attempt& write, uint8_t to_doubt, Area& from, uintptr_t source,
              uint8_t from_doubt);
    bool fill(Area& area, const Attempt& attempt, uint8_t doubt, uint8_t byte);

    void note_barrier() { last_barrier_ = running_state().epoch; }

private:
    struct Target {
        bool allowed = false;
        Area* area = nullptr; ///< Null if the memory has no shadow.
        uint64_t inside = 0;  ///< If it is not allowed: how many of its first bytes are in bounds.
    };

    Target admit(Area& claimed, const Attempt& attempt, uint8_t doubt);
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
    std::optional<MemoryMap> memory_map_;
    std::vector<std::max_align_t> spare_;
    std::vector<uint8_t> bytes_;
};

} // namespace offload::engine
