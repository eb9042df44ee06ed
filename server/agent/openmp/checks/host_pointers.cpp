#include "server/agent/openmp/checks/host_pointers.h"

#include "server/agent/openmp/checks/arena.h"
#include "server/agent/session/host_frame.h"
#include "server/base/loaded_object.h"

#include <cstring>
#include <unistd.h>

namespace offload::agent::openmp {

namespace {

/// We look for pointers only at the start of each mapping. Structs and tables of pointers are
/// small, and an array's first elements are typical of the rest.
constexpr uint64_t scanned_bytes = 512;
constexpr size_t max_sources = 1024;

} // namespace

HostPointers::HostPointers(const Directive& region, const Mappings& all) {
    const MemoryMap map;
    for (const Clause& clause : region.clauses) {
        if (clause.size == 0 || clause.is_value) {
            consider(map, all, clause.host, clause.name, nullptr);
        }
    }
    for (const auto& [address, mapping] : all.present()) {
        for (uint64_t offset = 0;
             offset + sizeof(uintptr_t) <= std::min(mapping->size(), scanned_bytes);
             offset += sizeof(uintptr_t)) {
            uintptr_t word = 0;
            std::memcpy(&word, readable_at(address + offset), sizeof word);
            consider(map, all, word, "", mapping);
        }
    }
    const uintptr_t caller = find_host_frame().sp;
    if (const auto* stack = map.find({caller, caller + 1});
        stack != nullptr && gettid() == getpid()) {
        stack_and_program_.push_back({{caller, stack->span.end}});
    }
    const LoadedObject program = object_at(region.return_address);
    stack_and_program_.push_back({{program.begin, program.end}});
}

void HostPointers::consider(const MemoryMap& map, const Mappings& all, uintptr_t pointer,
                            const std::string& name, const MappingPointer& holder) {
    const Arena* arena = Arena::instance();
    const auto* memory = map.find({pointer, pointer + 1});
    if (memory == nullptr || !memory->writable || !memory->ordinary ||
        (arena != nullptr && arena->holds(pointer)) || all.at(pointer) ||
        contains(memory->file, "tmpfile_") || sources_.size() == max_sources) {
        return;
    }
    // If it came from malloc, the word before it has the block's size, with flags in three bits.
    uint64_t header = 0;
    if (pointer % (2 * sizeof header) == 0 && pointer - memory->span.begin >= sizeof header) {
        std::memcpy(&header, reinterpret_cast<const void*>(pointer - sizeof header), sizeof header);
    }
    const uint64_t size = (header & ~uint64_t{7}) - (2 * sizeof header);
    const bool plausible = size % (2 * sizeof header) == 0 && size <= memory->span.end - pointer;
    sources_.push_back(
        {{pointer, pointer + std::max<uint64_t>(plausible ? size : 0, 1)}, name, holder});
}

const HostPointers::Source* HostPointers::find(uintptr_t base, uintptr_t address) const {
    const Span byte{address, address + 1};
    const Source* found = nullptr;
    for (const Source& source : sources_) {
        if (source.reach.begin == base) {
            return &source;
        }
        found = found == nullptr && source.reach.overlaps(byte) ? &source : found;
    }
    for (const Source& source : stack_and_program_) {
        found = found == nullptr && source.reach.overlaps(byte) ? &source : found;
    }
    return found;
}

} // namespace offload::agent::openmp
