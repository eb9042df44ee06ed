#pragma once

#include "server/compiler/passes/checks/provenance.h"
#include "server/compiler/passes/checks/shadows.h"

#include <llvm/IR/IntrinsicInst.h>

namespace offload::compiler {

/// Puts a check before each memory access of one function. The access stays, but uses the address
/// that the check returns: the original one, or a harmless one if the access is faulty.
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
    /// The addresses to use for the data and for its shadow.
    struct Addresses {
        llvm::Value* data;
        llvm::Value* shadow;
    };

    /// For the accesses that try_inline does not see.
    void check_alignment(llvm::Instruction& access, llvm::Value* pointer, uint32_t alignment,
                         bool writes);
    Addresses check_private(llvm::Instruction& access, llvm::Value* pointer, uint64_t size);
    /// Returns the address to use. A fast copy tries the inline check first if it can. Otherwise,
    /// or if that check fails, the code from `slow_path` calls the engine and gives the address.
    llvm::Value* try_inline(llvm::Instruction& access, llvm::Value* pointer, uint64_t size,
                            llvm::Value* doubt,
                            llvm::function_ref<llvm::Value*(Builder&)> slow_path);
    bool copy_privately(llvm::MemIntrinsic& bulk);
    uint32_t site_of(const llvm::Instruction& access, const llvm::Value* pointer, uint64_t size);

    Tables& tables_;
    Provenance& provenance_;
    Shadows& shadows_;
    /// Merges a value from the slow path of the last try_inline with one for its fast path. It is
    /// empty if that call made no branch.
    std::function<llvm::Value*(llvm::Value*, llvm::Value*)> merge_;
};

} // namespace offload::compiler
