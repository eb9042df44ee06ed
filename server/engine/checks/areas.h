// An area is one piece of memory that a kernel can point into: a buffer, an allocation or a
// variable. Checked code carries the area along with each pointer, so `a[n]` is out of bounds even
// if another buffer happens to lie right behind `a`.
#pragma once

#include "server/engine/context/run.h"
#include "server/engine/memory/memory_state.h"

#include <deque>
#include <set>
#include <unordered_map>

namespace offload::engine {

class WordMarks;
class ParallelPart;

/// The header that checked code reads, and all else that the engine knows about the area.
struct Area : AreaHeader {
    enum class Kind : uint8_t { unknown, null, trusted, buffer, local, constant, private_memory };
    enum class Defect : uint8_t { none, freed, foreign, undeclared, ended };

    Kind kind = Kind::unknown;
    Defect defect = Defect::none;
    uint64_t size = 0;
    int parameter = -1;
    const Variable* variable = nullptr;
    BufferPointer buffer;
    std::shared_ptr<Storage> storage; ///< For a buffer or local memory.
    uint64_t storage_offset = 0;
    /// Smaller stamps are from commands that are complete.
    Stamp complete_before = 0;
    WordMarks* marks = nullptr; ///< Set in a parallel run, if the area may be written.
    uint64_t declared_at = 0;
    /// For each block, whether this launch has looked for the host's writes in it.
    std::vector<bool> scanned_blocks;
    uint8_t code = 0; ///< The shadow code that its unwritten bytes get when this launch reads them.
    uint8_t last_copied = 0;

    [[nodiscard]] bool holds(uintptr_t address, uint64_t bytes) const {
        return address - base <= size && bytes <= size - (address - base);
    }
};

/// The areas that one launch can reach. When the kernel stores a pointer in memory, this also
/// remembers the pointer's area.
class Areas {
public:
    Areas(const Run& run, const void* const* arguments, const TrackedLaunch& tracked,
          ParallelPart* part);
    /// For a launch that ran on a device. It has no areas, and only names those of the caller.
    explicit Areas(const TrackedLaunch& tracked)
        : memory_(tracked.memory), checks_races_(false), command_(tracked.command), part_(nullptr) {
    }

    /// This thread's part of a parallel run; null if the launch runs on one thread.
    [[nodiscard]] ParallelPart* part() const { return part_; }
    [[nodiscard]] MemoryState& memory() const { return memory_; }
    Area& argument(uint32_t index) { return *arguments_.at(index); }
    Area& trusted() { return trusted_; }
    /// `twin` is the shadow of a private variable, and null for any other variable.
    Area& variable(uintptr_t address, uint8_t* twin, uint32_t index);
    /// Like `variable`, for a private variable that a pointer may outlive. The engine checks each
    /// access to it, and its area has the defect `ended` between the calls of its function.
    Area& begin_life(uintptr_t address, uint8_t* twin, uint32_t index);
    /// Finds the area by address, for a pointer whose area was not carried along.
    Area& find(uintptr_t address);

    void remember(uintptr_t slot, uintptr_t pointer, Area& area);
    Area& recall(uintptr_t slot, uintptr_t pointer);
    void copy_stored_pointers(uintptr_t to, uintptr_t from, uint64_t size);

    /// Marks all local memory as unwritten.
    void start_group();
    /// The buffers that the launch has reached, except those with a defect.
    [[nodiscard]] std::set<BufferPointer> buffers() const;
    /// What the source calls the area; empty if it has no name there.
    [[nodiscard]] std::string identifier_of(const Area& area) const;
    /// Its identifier, or else a description such as "a local array".
    [[nodiscard]] std::string name_of(const Area& area) const;

private:
    struct StoredPointer {
        uintptr_t pointer;
        Area* area;
    };

    Area& bind(const Parameter& parameter, const BufferPointer& buffer, uintptr_t address,
               uint64_t local_bytes);
    Area& add_buffer(const BufferPointer& buffer, uintptr_t base);
    Area& add_own(Area::Kind kind, uintptr_t base, uint64_t size);
    void attach(Area& area, Stamp settled) const;
    Area* find_shared(uintptr_t address);
    Area* find_private(uintptr_t address);

    MemoryState& memory_;
    bool checks_races_;
    CommandPointer command_;
    Bindings bindings_;
    ParallelPart* part_;
    std::deque<Area> areas_;
    Area unknown_{};
    Area null_{};
    Area trusted_{};
    std::vector<Area*> arguments_;
    std::vector<Area*> shared_;
    std::vector<Area*> locals_;
    std::vector<Area*> latest_; ///< For each variable, the area that it had last.
    std::map<std::pair<uintptr_t, uint32_t>, Area*> privates_;
    std::map<const Storage*, Storage::StampLimits> limits_;
    std::unordered_map<uintptr_t, StoredPointer> stored_pointers_;
    uint64_t declarations_ = 0;
    uint64_t largest_private_ = 0;
};

} // namespace offload::engine
