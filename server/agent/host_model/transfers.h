#pragma once

#include "server/engine/memory/buffer.h"

namespace offload::agent::checks {

/// One side of a copy or a fill.
struct Operand {
    BufferPointer buffer;    ///< Null for the program's own memory.
    std::vector<Span> spans; ///< Offsets in the buffer, or else addresses.
};

/// The operand for a pointer that may or may not be in an allocation. Reports it if that has been
/// freed, belongs elsewhere or is too small, and then cuts `size` down to what is safe.
Operand operand_at(const std::string& call, const void* pointer, size_t& size, const void* context);

/// Applies a command that has begun. Both sides have spans of the same sizes, unless one has none.
void apply_transfer(const CommandPointer& command, const Operand& to, const Operand& from);
/// Notes that the command reads or writes the operand, and reports any race.
void apply_use(const CommandPointer& command, const Operand& operand, bool writes);
void mark_written(const Operand& operand);
/// Reports it if a command in flight uses the allocation that is being freed.
void check_free(const Buffer& allocation);

} // namespace offload::agent::checks
