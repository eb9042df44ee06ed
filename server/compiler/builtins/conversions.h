// Conversions from and to floating-point numbers.
#pragma once

#include "server/compiler/ir/builtin_name.h"
#include "server/contracts/recipe.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace offload::compiler {

/// We ask clang to compile casts to integers as saturating conversions, so that it does not fold
/// them to undefined values. This turns those conversions back into casts.
void restore_casts(llvm::Module& module);
/// Gives a `convert_` built-in its body. Returns false unless it takes or gives floating point.
bool define_conversion(llvm::Function& function, const BuiltinName& name, Processor processor);
/// LLVM leaves a cast to an integer undefined where the number does not fit. This gives every such
/// cast the result that the processor's own instructions have.
void convert_as_device(llvm::Module& module, Processor processor);

} // namespace offload::compiler
