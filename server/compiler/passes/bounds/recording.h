#pragma once

#include "server/compiler/ir/builder.h"

namespace offload::compiler {

/// A test whose values have been computed before its instruction.
struct MadeTest {
    llvm::Instruction* instruction = nullptr;
    uint32_t number = 0; ///< Its index among the manifest's.
    llvm::Value* passes = nullptr;
    llvm::Value* is_excused = nullptr; ///< If it fails, that follows from an earlier fault.
    llvm::Value* area = nullptr;
    llvm::Value* position = nullptr; ///< The offset in the area, or the index in an inner array.
};

/// Adds code that enters the tests' faults in the launch's report. The tests of a block must be
/// together, and in their order.
void add_recording(llvm::Function& kernel, llvm::ArrayRef<MadeTest> tests);

} // namespace offload::compiler
