#pragma once

#include "server/compiler/passes/checks/provenance.h"
#include "server/compiler/passes/checks/shadows.h"

#include <llvm/IR/IntrinsicInst.h>

namespace offload::compiler {

/// Puts a check before each of one function's accesses. The access itself stays, with the address
/// that the check gives it: its own, or a harmless one.
class Accesses {
public:
    Accesses(Tables& tables, Provenance& provenance, Shadows& shadows)
        : tables_(tables), provenance_(provenance), shadows_(shadows) {}

    void check(llvm::LoadInst& load);
    void check(llvm::StoreInst& store);
    void check(llvm::MemIntrinsic& bulk);
    /// `ordering` is the AtomicKind, the MemoryOrder and the MemoryScope.
    void check_atomic(llvm::Instruction& access, llvm::ArrayRef<llvm::Value*> ordering);

private:
    /// What to use for the data and for its shadow.
    struct Addresses {
        llvm::Value* data;
        llvm::Value* shadow;
    };

    Addresses check_private(llvm::Instruction& access, llvm::Value* pointer, uint64_t size);
    /// Returns the address to use. `slowly` calls the agent, and does the same.
    llvm::Value* try_inline(llvm::Instruction& access, llvm::Value* pointer, uint64_t size,
                            llvm::Value* doubt, llvm::function_ref<llvm::Value*(Builder&)> slowly);
    bool copy_privately(llvm::MemIntrinsic& bulk);
    uint32_t site_of(const llvm::Instruction& access, const llvm::Value* pointer, uint64_t size);

    Tables& tables_;
    Provenance& provenance_;
    Shadows& shadows_;
    /// Merges another value across the branch that try_inline made last; empty if it made none.
    std::function<llvm::Value*(llvm::Value*, llvm::Value*)> merge_;
};

} // namespace offload::compiler
