// Marks are the notes that one pass leaves in a module for a later one. They are attributes,
// metadata, and calls of functions that are never defined.
#pragma once

#include "server/contracts/module_imports.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instruction.h>
#include <llvm/IR/Metadata.h>

#include <optional>
#include <string_view>

namespace offload::compiler::mark {

/// On a function that is part of the program, and not a built-in. Every copy has this mark.
constexpr const char* program_code = "offload-program";
/// On an operation or cast that the source asks for, which counts as a use of its operands. LLVM
/// adds unmarked shifts and masks, which only take structs apart.
constexpr const char* computes = "offload.computes";
/// On the mask that keeps the neighbours of a bit-field that is being written.
constexpr const char* partial = "offload.partial";
/// On a load that may be a first guess for a compare-and-swap.
constexpr const char* guess = "offload.guess";
/// On the branch at the head of a loop that waits for memory to change.
constexpr const char* waits = "offload.waits";
/// On an instruction that advances the counter of a loop that polls memory but ends by its own
/// count.
constexpr const char* counts = "offload.counts";
/// Replaces `counts` where the counted loop is inside a waiting loop.
constexpr const char* counts_in_wait = "offload.counts_in_wait";
/// On a load whose value decides whether a waiting loop ends.
constexpr const char* decides = "offload.decides";
/// On an alloca: its index in the manifest's variables.
constexpr const char* variable = "offload.variable";
/// On an entry's load of a pointer: the parameter's index.
constexpr const char* argument = "offload.argument";
/// On the step into an element of a row or a member: its index in the manifest's inner arrays.
constexpr const char* inner_array = "offload.inner_array";
/// On a load or a store that an asynchronous copy makes.
constexpr const char* copies = "offload.copies";

/// Starts the name of a global, and a shadow code ends that name. A variable that has no initial
/// value starts as a copy of such a global, so that LLVM's passes keep track of its unwritten
/// bytes.
constexpr const char* unset_prefix = "gdb_offload_unset_";
/// A call that stops LLVM from moving its argument, a variable, into registers.
constexpr const char* pin = "gdb_offload_pin";
/// A call whose argument is about to be printed. The argument's type completes the name.
constexpr const char* printed = "gdb_offload_printed";
/// A call that gives the kind, order and scope of the atomic instruction after it.
constexpr const char* atomic = "gdb_offload_ordering";
/// A call at which a vector copy gives up, unless its argument is true in all lanes.
constexpr const char* expect = "gdb_offload_expect";

// The prefix keeps these symbols from being taken for ones that the program lacks.
static_assert(std::string_view(unset_prefix).starts_with(imports::prefix) &&
              std::string_view(pin).starts_with(imports::prefix) &&
              std::string_view(printed).starts_with(imports::prefix) &&
              std::string_view(atomic).starts_with(imports::prefix));

inline void set(llvm::Instruction& instruction, const char* name, uint32_t number = 0) {
    llvm::LLVMContext& context = instruction.getContext();
    llvm::Constant* value = llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), number);
    instruction.setMetadata(name, llvm::MDNode::get(context, llvm::ConstantAsMetadata::get(value)));
}

inline std::optional<uint32_t> get(const llvm::Value* value, const char* name) {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
    const llvm::MDNode* node = instruction != nullptr ? instruction->getMetadata(name) : nullptr;
    if (node == nullptr) {
        return std::nullopt;
    }
    return llvm::mdconst::extract<llvm::ConstantInt>(node->getOperand(0))->getZExtValue();
}

} // namespace offload::compiler::mark

/// The functions in builtins/library that a checked or traced copy inlines before an access.
namespace offload::compiler::helper {

constexpr const char* prefix = "gdb_offload_try_";
constexpr const char* try_read = "gdb_offload_try_read";
constexpr const char* try_write = "gdb_offload_try_write";
constexpr const char* try_trace = "gdb_offload_try_trace";
// These are for a vector copy.
constexpr const char* read_pack = "gdb_offload_try_read_pack";
constexpr const char* write_pack = "gdb_offload_try_write_pack";
constexpr const char* read_same = "gdb_offload_try_read_same";
constexpr const char* outer_lanes = "gdb_offload_try_outer_lanes";
constexpr const char* read_lanes = "gdb_offload_try_read_lanes";
constexpr const char* write_lanes = "gdb_offload_try_write_lanes";
constexpr const char* try_count = "gdb_offload_try_count";
constexpr const char* trace_pack = "gdb_offload_try_trace_pack";

static_assert(std::string_view(prefix).starts_with(imports::prefix));

} // namespace offload::compiler::helper
