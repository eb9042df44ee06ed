#pragma once

#include "server/compiler/targets/emit.h"

namespace llvm {
class Function;
}

namespace offload::compiler {

/// `capability` is ten times the GPU's compute capability.
std::unique_ptr<llvm::TargetMachine> ptx_machine(uint32_t capability);
/// Optimises the kernel, whose built-ins are linked, and writes it as PTX for NVIDIA's OpenCL.
void write_ptx(llvm::Function& kernel, const Emitter& emitter, const Path& output);

} // namespace offload::compiler
