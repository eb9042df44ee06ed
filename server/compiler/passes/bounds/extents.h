#pragma once

#include "server/compiler/passes/checks/tables.h"

namespace offload::compiler {

/// Where a pointer lies in the area that it was derived from.
struct Extent {
    llvm::Value* area = nullptr; ///< Its number, as contracts/device_report.h counts them.
    llvm::Value* offset = nullptr;
    llvm::Value* size = nullptr;
};

/// Provenance for a device copy. A device has no engine to look an area up by its address, so all
/// is kept in registers, and a pointer that has been through memory cannot be followed.
class Extents {
public:
    Extents(llvm::Function& kernel, Tables& tables, Manifest& manifest);

    /// The values may be used wherever `pointer` may. Throws Error if its origin is not known.
    Extent of(llvm::Value* pointer);
    /// Completes the phis. It may throw as `of` does.
    void finish();

private:
    Extent derive(llvm::Value* pointer);
    Extent of_integer(llvm::Value* number, llvm::Instruction* before);
    Extent of_variable(llvm::Value& storage);
    Extent of_given(GivenPointer given);
    Extent of_loaded(llvm::Value& value);
    [[nodiscard]] Extent fixed(uint32_t area, uint64_t size) const;
    /// Where to put code that computes the extent of `value`.
    [[nodiscard]] llvm::Instruction* place_for(llvm::Value* value) const;

    Tables& tables_;
    Manifest& manifest_;
    llvm::Instruction* start_;
    llvm::DenseMap<llvm::Value*, Extent> known_;
    std::vector<llvm::PHINode*> open_phis_;
};

} // namespace offload::compiler
