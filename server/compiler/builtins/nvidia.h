// The built-ins of a device copy in PTX. NVIDIA's driver supplies none to a binary.
#pragma once

#include <cstdint>

namespace llvm {
class Function;
}

namespace offload::compiler {

class Emitter;

/// How many extra numbers describe the launch's range.
constexpr uint32_t nvidia_range_parameters = 4;

/// Defines each built-in that the flattened kernel calls. `first_number` is the first of the extra
/// numbers that describe the range. Throws Error for a built-in that cannot be had.
void link_nvidia_builtins(llvm::Function& kernel, uint32_t first_number, bool divides_exactly,
                          const Emitter& emitter);

} // namespace offload::compiler
