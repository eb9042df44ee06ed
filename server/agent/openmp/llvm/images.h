// The device images that the program registers, and where the runtime has loaded them.
#pragma once

#include "server/agent/openmp/llvm/abi.h"

#include <string>

namespace offload::agent::openmp::llvm {

/// Returns the binary to register instead of the program's, and never frees it. If there is an
/// image for the CPU, it holds only that image, with debug info that is tidied for gdb. A binary in
/// an unknown format is returned as it is.
Binary* adopt(Binary* binary);
/// Records that the program is unregistering `binary`, and returns what `adopt` returned for it.
Binary* withdraw(Binary* binary);

struct Region {
    std::string name;
    uintptr_t code = 0; ///< Its address in the loaded image, or 0 if the device is not the CPU.
    std::string why_no_code;
};

/// Explains that we cannot follow the regions of an unknown LLVM version, and what to do about it.
std::string why_unknown();

/// Records that the runtime has just loaded an image for `device`. Newer runtimes do so on any use
/// of a device, such as omp_target_alloc.
void note_loaded_image(int32_t device);
/// Has the runtime load the device's images, and follows their declared variables from now on.
void load_images(int32_t device);
/// `handle` is the address that identifies the region in the program's calls of the runtime.
Region find_region(const void* handle, int32_t device);

} // namespace offload::agent::openmp::llvm
