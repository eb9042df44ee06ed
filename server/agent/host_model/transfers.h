#pragma once

#include "server/agent/host_model/vocabulary.h"

namespace offload::agent {

/// The operand for a pointer that may or may not be in an allocation. If the allocation is freed,
/// belongs to another context or is too small, this reports a finding. It cuts `size` down to what
/// the allocation holds.
Operand operand_at(const void* pointer, size_t& size, Handle context);
/// The operand for a rectangle, whose `rows` are counted from the pointer.
Operand rows_at(const void* pointer, std::vector<Span> rows);

/// Applies a command that has begun. Both sides have spans of the same sizes, unless one has none.
void apply_transfer(HostModel& model, const CommandPointer& command, const Operand& to,
                    const Operand& from);
/// Notes that the command reads or writes the operand, and reports any race.
void apply_use(HostModel& model, const CommandPointer& command, const Operand& operand,
               bool writes);
void mark_written(const Operand& operand);
/// Reports a finding if a command in flight uses the allocation that is being freed.
void check_free(HostModel& model, const Buffer& allocation);

} // namespace offload::agent
