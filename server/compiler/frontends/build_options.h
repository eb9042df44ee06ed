// What a program's build options mean for our copy of its kernels.
#pragma once

#include "server/contracts/recipe.h"

namespace offload::compiler {

/// The unit's options as the vendor's compiler gets them, with what the environment adds.
Strings options_in_effect(const Unit& unit, const DeviceTraits& device);
/// Keeps the options that decide what OpenCL C source means. Throws Error for an unknown option,
/// since that option might change the meaning too.
Strings options_for_clang(const Strings& options);
bool flushes_denormals(const Strings& options);

} // namespace offload::compiler
