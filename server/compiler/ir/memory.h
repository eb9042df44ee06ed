// Questions about pointers and variables that both the checks and the tracing ask.
#pragma once

#include "server/contracts/kernel.h"

namespace llvm {
class DataLayout;
class GlobalVariable;
class Instruction;
class Type;
class Value;
} // namespace llvm

namespace offload::compiler {

/// The pointer that `pointer` was made from by offsets and casts of its address space.
const llvm::Value* base_of(const llvm::Value* pointer);
/// Whether `pointer` leads into the launch's arguments or the engine's state, which need no check.
bool is_trusted(const llvm::Value* pointer);
/// Whether `instruction` is an atomic access or a volatile load whose result is used, so that it
/// may see what another work-item does. A work-item's own variables do not count.
bool polls(const llvm::Instruction& instruction);
/// If `pointer` leads into a global named by mark::unset_prefix, the shadow code in that name.
std::optional<uint8_t> unset_code(const llvm::Value* pointer);

/// The name and place stay empty if `global` has no debug info.
Variable describe_global(const llvm::GlobalVariable& global);
/// The size of an array's innermost element, or 0 if `type` is no array.
uint32_t element_bytes(llvm::Type* type, const llvm::DataLayout& layout);

} // namespace offload::compiler
