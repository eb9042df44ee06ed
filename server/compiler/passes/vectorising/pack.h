// Writes the code that runs a kernel for the lanes of a pack at once.
#pragma once

#include "server/compiler/ir/builder.h"
#include "server/compiler/passes/vectorising/shapes.h"

namespace offload::compiler {

/// How the pack holds one value of the kernel.
struct Form {
    llvm::Value* first = nullptr; ///< The first lane's value, unless the value varies.
    llvm::Value* holds = nullptr; ///< For a stride that may wrap, whether it holds this time.
    /// The values of all lanes. It is null if `Pack::lanes` is to compute them where they are used.
    llvm::Value* lanes = nullptr;
    unsigned deferred = 0; ///< How many instructions that takes.
};

/// The type that holds a value for each lane. The elements of a lane's vector stay next to each
/// other, as they are in memory. Throws Error for a struct or an array.
llvm::FixedVectorType* pack_type(llvm::Type* type);

class Pack {
public:
    /// `function` has no body yet. Its parameters stand for those of `kernel`.
    Pack(llvm::Function& function, llvm::Function& kernel, const Shapes& shapes);

    /// Adds what `instruction` computes, for the active lanes. It must not touch memory.
    void compute(llvm::Instruction& instruction);
    /// Runs a copy of `instruction` once, on the first lane's operands.
    llvm::Instruction* once(llvm::Instruction& instruction);
    /// Runs a copy of `instruction` for each active lane in turn, and returns the lanes' results.
    llvm::Value* lane_by_lane(llvm::Instruction& instruction);

    void define(const llvm::Value& value, const Form& form) { forms_[&value] = form; }
    llvm::Value* first(llvm::Value* value);
    /// Whether each lane's `value` really is its shape's stride after that of the lane before.
    llvm::Value* holds(llvm::Value* value);
    llvm::Value* lanes(llvm::Value* value);
    /// Puts the lanes of `value` in memory for a moment, and returns their address.
    llvm::Value* spill(llvm::Value* value, unsigned role);

    /// The active lanes for which `condition` is true.
    llvm::Value* where(llvm::Value* condition);
    llvm::Value* is_full();
    /// Turns a mask into a condition for each element of `pack_type(type)`.
    llvm::Value* as_conditions(llvm::Value* mask, const llvm::Type* type);
    /// Adds a branch, and returns what the side that ran has returned. `usually` may be null.
    llvm::Value* branch(llvm::Value* condition, llvm::function_ref<llvm::Value*()> usually,
                        llvm::function_ref<llvm::Value*()> rarely);
    llvm::BasicBlock* new_block();

    Builder build;
    const Shapes& shapes;
    llvm::Value* active =
        nullptr; ///< A mask with a bit for each lane that runs the code being written.

private:
    void compute_strided(llvm::Instruction& instruction);
    /// Computes all lanes of `instruction` at once. Returns null if there is no way to.
    llvm::Value* widen(llvm::Instruction& instruction);
    llvm::Value* widen_call(llvm::CallInst& call);
    llvm::Value* widen_division(llvm::Instruction& division);
    llvm::Value* widen_shuffle(llvm::Instruction& instruction);
    /// Builds a vector of `elements` for each lane, from where `source` says that each is.
    llvm::Value* shuffle(llvm::Value* one, llvm::Value* other, unsigned elements,
                         llvm::function_ref<int(int lane, int element)> source);

    llvm::DenseMap<const llvm::Value*, Form> forms_;
};

/// Adds a load or a store for the active lanes.
void access_memory(Pack& pack, llvm::Instruction& access);
/// If `call` is a check, a trace or a barrier, adds it for the active lanes and returns true.
bool call_engine(Pack& pack, llvm::CallInst& call);
/// Replaces the body of `entry` with one that runs a pack, whose first work-item is the running
/// one.
void run_as_pack(llvm::Function& entry);

} // namespace offload::compiler
