// Some checks need the code as the source has it, before built-ins and inlining obscure it. Each of
// them has two halves: `mark_...` leaves a marker in the code, and `check_...` later turns that
// marker into the check, once shadows, areas and sites are known.
#pragma once

#include "server/compiler/ir/builtin_name.h"
#include "server/compiler/passes/checks/provenance.h"
#include "server/compiler/passes/checks/shadows.h"

namespace offload::compiler {

/// A marker is a call of a function that is never defined.
enum class Marker : uint8_t {
    operation,
    missing_return,
    life_begins,
    life_ends,
    copy_starts,
    share_ends,
    copies_awaited,
    kernel_ends,
};

llvm::CallInst* add_marker(Builder& build, Marker marker, llvm::ArrayRef<llvm::Value*> arguments,
                           llvm::Type* result = nullptr);
std::optional<Marker> marker_of(const llvm::Instruction& instruction);

/// Whether no optimiser has changed the function, so that it does just what its source says.
bool is_as_written(const llvm::Function& function);
/// The function's instructions, in a list that stays valid while others are added.
std::vector<llvm::Instruction*> snapshot(llvm::Function& function);
/// The name of the function that `instruction` calls, if the program does not define it.
std::optional<BuiltinName> builtin_called(const llvm::Instruction& instruction);

/// Makes the `size` bytes at `storage` zeroes that have this shadow code.
void fill_from_unset(Builder& build, llvm::Value* storage, uint8_t code, uint64_t size);

/// What is known about the function that is getting its checks.
struct Instrumentation {
    Tables& tables;
    Provenance& provenance;
    Shadows& shadows;

    /// The highest shadow code of any of the values, as an i32.
    llvm::Value* doubt(Builder& build, llvm::ArrayRef<llvm::Value*> values) const;
};

/// Replaces the marker by its check.
void check_marker(llvm::CallInst& call, Marker marker, const Instrumentation& with);

// For --numeric.
void mark_operations(llvm::Module& module, Manifest& manifest);
void mark_promotions(llvm::Function& function, Manifest& manifest);
/// Puts the marker after `after`. `values` are the operation's, whose types are filled in here.
void add_operation(llvm::Instruction& after, Operation operation,
                   llvm::ArrayRef<llvm::Value*> values, Manifest& manifest);
void check_operation(llvm::CallInst& marker, const Instrumentation& with);

// For overruns of a row or a member.
void mark_inner_arrays(llvm::Module& module, Manifest& manifest);
void check_inner_array(llvm::GetElementPtrInst& step, const Instrumentation& with);

// For functions that end without a result.
void mark_missing_return(llvm::Function& function);
void check_missing_return(llvm::CallInst& marker, const Instrumentation& with);

// For pointers that outlive their private variable.
void mark_escapes(llvm::Function& function);
void check_life(llvm::CallInst& call, Marker marker, const Instrumentation& with);

// For asynchronous copies.
void mark_copies(llvm::Module& module);
/// Marks the accesses inside the built-ins that copy, once these are linked.
void mark_copiers(llvm::Module& module);
void check_copy(llvm::CallInst& call, Marker marker, const Instrumentation& with);

// These two need no marker. They return false for any other call of a built-in.
bool check_shuffle(llvm::CallInst& call, const BuiltinName& name, const Instrumentation& with);
bool check_pixel(llvm::CallInst& call, const BuiltinName& name, const Instrumentation& with);

} // namespace offload::compiler
