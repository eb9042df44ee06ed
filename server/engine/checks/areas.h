#pragma once

#include "server/engine/memory/buffer.h"

#include <deque>
#include <set>
#include <unordered_map>

namespace offload::agent::checks {

/// What the API says about a launch's memory.
struct Bindings {
    std::vector<BufferPointer> buffers; ///< For each parameter that was given a buffer object.
    const void* context = nullptr;
    const void* device = nullptr;
    bool shares_host_memory = true;
    bool reaches_any_device_memory = false;
    std::vector<uintptr_t> declared; ///< The allocations that it may reach through memory.
};

class Footprint;
class Share;

/// A AreaHeader, with all that the agent knows about it.
struct Area : AreaHeader {
    enum class Kind : uint8_t { unknown, null, trusted, buffer, local, constant, private_memory };
    enum class Defect : uint8_t { none, freed, foreign, undeclared };

    Kind kind = Kind::unknown;
    Defect defect = Defect::none;
    uint64_t size = 0;
    int parameter = -1;
    const Variable* variable = nullptr;
    BufferPointer buffer;
    std::shared_ptr<Storage> storage; ///< For a buffer or local memory.
    uint64_t storage_offset = 0;
    Stamp over = 0;
    Footprint* footprint = nullptr; ///< In a trial, if it may be written.
    uint64_t declared_at = 0;
    std::vector<bool> harvested; ///< By block.
    uint8_t code = 0;            ///< What its unwritten bytes are called during this launch.
    uint8_t last_copied = 0;

    [[nodiscard]] bool holds(uintptr_t address, uint64_t bytes) const {
        return address - base <= size && bytes <= size - (address - base);
    }
};

/// The memory that one launch can reach, and the provenance of the pointers that it keeps in
/// memory.
class Areas {
public:
    Areas(const Launch& launch, const void* const* arguments, CommandPointer command,
          Bindings bindings, Share* share);

    /// Null unless this thread runs a part of a trial.
    [[nodiscard]] Share* share() const { return share_; }
    Area& argument(uint32_t index) { return *arguments_.at(index); }
    Area& trusted() { return trusted_; }
    /// `twin` is a private variable's shadow.
    Area& variable(uintptr_t address, uint8_t* twin, uint32_t index);
    /// By address alone, for a pointer whose provenance is lost.
    Area& find(uintptr_t address);

    void remember(uintptr_t slot, uintptr_t pointer, Area& area);
    Area& recall(uintptr_t slot, uintptr_t pointer);
    void copy_memories(uintptr_t to, uintptr_t from, uint64_t size);

    /// Makes local memory new.
    void start_group();
    /// Those that are in order, of all that it has met.
    [[nodiscard]] std::set<BufferPointer> buffers() const;
    /// As the source calls it, or a description.
    [[nodiscard]] std::string name_of(const Area& area) const;

private:
    struct Memory {
        uintptr_t pointer;
        Area* area;
    };

    Area& bind(const Parameter& parameter, const BufferPointer& buffer, uintptr_t address,
               uint64_t local_bytes);
    Area& add_buffer(const BufferPointer& buffer, uintptr_t base);
    Area& add_own(Area::Kind kind, uintptr_t base, uint64_t size);
    void attach(Area& area, Stamp settled);
    Area* find_shared(uintptr_t address);
    Area* find_private(uintptr_t address);

    CommandPointer command_;
    Bindings bindings_;
    Share* share_;
    std::deque<Area> areas_;
    Area unknown_{};
    Area null_{};
    Area trusted_{};
    std::vector<Area*> arguments_;
    std::vector<Area*> shared_;
    std::vector<Area*> locals_;
    std::vector<Area*> latest_; ///< By variable.
    std::map<std::pair<uintptr_t, uint32_t>, Area*> privates_;
    std::map<const Storage*, Storage::Horizon> horizons_;
    std::unordered_map<uintptr_t, Memory> memories_;
    uint64_t declarations_ = 0;
    uint64_t largest_private_ = 0;
};

} // namespace offload::agent::checks
