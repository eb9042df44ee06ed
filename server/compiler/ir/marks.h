// What the passes that prepare a module leave in it for the pass that adds the checks.
#pragma once

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instruction.h>
#include <llvm/IR/Metadata.h>

#include <optional>

namespace offload::compiler::mark {

/// On a function that came with the program, as the built-ins did not. Every copy has these.
constexpr const char* program_code = "offload-program";
/// On a bit operation of the source. LLVM makes others, merely to take structs apart.
constexpr const char* computes = "offload.computes";
/// On the mask that keeps the neighbours of a bit-field that is being written.
constexpr const char* partial = "offload.partial";
/// On a load that may be a first guess for a compare-and-swap.
constexpr const char* guess = "offload.guess";
/// On the branch at the head of a loop that waits for memory to change.
constexpr const char* waits = "offload.waits";
/// On what advances the counter of a loop that polls memory, but will end by its own count.
constexpr const char* counts = "offload.counts";
/// The same, where that loop is part of a waiting one.
constexpr const char* counts_in_wait = "offload.counts_in_wait";
/// On a load whose value decides whether a waiting loop ends.
constexpr const char* decides = "offload.decides";
/// On an alloca: its index in the manifest's variables.
constexpr const char* variable = "offload.variable";
/// On an entry's load of a pointer: the parameter's index.
constexpr const char* argument = "offload.argument";

/// Followed by a shadow code. A variable starts as a copy of this.
constexpr const char* unset_prefix = "gdb_offload_unset_";
/// A call that keeps its argument in memory.
constexpr const char* pin = "gdb_offload_pin";
/// A call whose argument is about to be printed. Its name goes on with the type.
constexpr const char* printed = "gdb_offload_printed";
/// A call that gives the kind, order and scope of the atomic instruction after it.
constexpr const char* atomic = "gdb_offload_ordering";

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
