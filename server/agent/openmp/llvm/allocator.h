// Gives the runtime's CPU devices their memory from the arena. They would get it from malloc.
#pragma once

#include <cstdint>

namespace offload::agent::openmp::llvm {

/// This thread's next block of that size is device memory; 0 for none.
void expect_allocation(uint64_t size);

} // namespace offload::agent::openmp::llvm
