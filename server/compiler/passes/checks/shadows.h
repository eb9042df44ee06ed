#pragma once

#include "server/compiler/passes/checks/tables.h"

#include <llvm/ADT/DenseSet.h>

namespace offload::compiler {

/// Follows unwritten bytes through one function's values. Each value has a shadow of the same size,
/// whose bytes are the codes in check_interface.h.
///
/// A copy keeps its shadow byte for byte. Any other operation asks the engine to note the use, and
/// fills each lane of its result's shadow with the code that it gets back. Nothing is reported
/// until the result matters, as when it decides a branch.
class Shadows {
public:
    Shadows(llvm::Function& function, Tables& tables);

    llvm::Type* type_for(llvm::Type* type) const;
    llvm::Value* of(llvm::Value* value) const;
    void set(llvm::Value* value, llvm::Value* shadow) { shadows_[value] = shadow; }
    /// Computes the shadow of an instruction that neither touches memory nor calls the program.
    void propagate(llvm::Instruction& instruction);
    /// Completes the phis, once every instruction has been visited.
    void finish();

    /// The highest code in `shadow`, as an i32. It is 0 if every byte is written.
    static llvm::Value* code(Builder& build, llvm::Value* shadow);
    /// A shadow for `type` with `code`, an i8, in every byte.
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
    llvm::DenseSet<llvm::Value*> suspect_; ///< Values whose shadows might be nonzero.
    llvm::DenseSet<llvm::Value*> copies_;  ///< Values that might hold unwritten bytes not yet used.
    std::vector<llvm::PHINode*> phis_;
};

bool is_zero(const llvm::Value* value);
/// Whether `call` is to a function that came with the program.
bool calls_program(const llvm::CallInst& call);
/// Inserts an unlikely branch at `build`'s position, whose code `rare` builds and which runs if
/// `condition` holds. Returns a function that merges a value from that branch with one for when the
/// branch is skipped.
std::function<llvm::Value*(llvm::Value* then, llvm::Value* otherwise)>
if_rarely(Builder& build, llvm::Value* condition, llvm::function_ref<void(Builder&)> rare);

} // namespace offload::compiler
