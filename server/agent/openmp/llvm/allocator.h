// Makes the runtime's CPU devices take their memory from the arena instead of from malloc.
#pragma once

#include <cstdint>

namespace offload::agent::openmp::llvm {

/// Says that the runtime's next malloc of `size` bytes on this thread is for device memory. A size
/// of 0 cancels that.
void expect_allocation(uint64_t size);

} // namespace offload::agent::openmp::llvm
