// The maths of a device copy in PTX.
#pragma once

namespace llvm {
class Function;
}

namespace offload::compiler {

/// Uses the GPU's approximating instructions wherever OpenCL allows their error, as NVIDIA's own
/// compiler does.
void use_fast_maths(llvm::Function& kernel, bool divides_exactly);
/// Our built-ins call libm. This defines those of its functions that libclc computes as exactly as
/// OpenCL demands, and leaves the others undefined. The built-ins lose their names.
void link_libm_stand_ins(llvm::Function& kernel);

} // namespace offload::compiler
