// What a program's build options mean for our copy of its kernels.
#pragma once

#include "server/contracts/recipe.h"

namespace offload::compiler {

/// The unit's options as the vendor's compiler gets them, with what the environment adds.
Strings options_in_effect(const Unit& unit, const DeviceTraits& device);
/// Those that decide what OpenCL C source means. Throws Error for one that we do not know, since it
/// might too.
Strings options_for_clang(const Strings& options);
bool flushes_denormals(const Strings& options);

} // namespace offload::compiler
