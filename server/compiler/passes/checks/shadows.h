#pragma once

#include "server/compiler/passes/checks/tables.h"

#include <llvm/ADT/DenseSet.h>

namespace offload::compiler {

/// Follows unwritten bytes through one function's values; check_interface.h has the codes.
///
/// A copy keeps its shadow byte for byte. An operation asks the agent to note the use, and fills
/// each lane of its result with the code for that. Nothing is reported until the result matters.
class Shadows {
public:
    Shadows(llvm::Function& function, Tables& tables);

    llvm::Type* type_for(llvm::Type* type) const;
    llvm::Value* of(llvm::Value* value) const;
    void set(llvm::Value* value, llvm::Value* shadow) { shadows_[value] = shadow; }
    /// Gives its shadow to an instruction that neither touches memory nor calls the program.
    void propagate(llvm::Instruction& instruction);
    void finish();

    /// One of the bytes that are not 0, as an i32; 0 if there is none.
    static llvm::Value* code(Builder& build, llvm::Value* shadow);
    /// A shadow for `type` with this i8 in every byte.
    llvm::Value* filled(Builder& build, llvm::Value* code, llvm::Type* type) const;

private:
    void spread(llvm::Value* source, llvm::DenseSet<llvm::Value*>& reached, bool copies_only);
    llvm::Value* copy(llvm::Instruction& instruction);
    llvm::Value* copy_bits(llvm::Instruction& instruction);
    llvm::Value* compute(llvm::Instruction& instruction, llvm::ArrayRef<llvm::Value*> operands);
    llvm::Value* used(llvm::Instruction& user, llvm::Value* operand);

    const llvm::DataLayout& layout_;
    Tables& tables_;
    llvm::DenseMap<llvm::Value*, llvm::Value*> shadows_;
    llvm::DenseSet<llvm::Value*> suspect_; ///< Their shadows may not be 0.
    llvm::DenseSet<llvm::Value*> copies_;  ///< They may hold unwritten bytes that nothing has used.
    std::vector<llvm::PHINode*> phis_;
};

bool is_zero(const llvm::Value* value);
/// Whether `call` is to a function that came with the program.
bool calls_program(const llvm::CallInst& call);
/// Has `rare` build code that runs, before `build`'s place, only if `condition` holds.
/// Returns a function that merges a value from there with one for the other case.
std::function<llvm::Value*(llvm::Value* then, llvm::Value* otherwise)>
if_rarely(Builder& build, llvm::Value* condition, llvm::function_ref<void(Builder&)> rare);

} // namespace offload::compiler
