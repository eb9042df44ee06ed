// The device images that the program registers, and where the runtime has loaded them.
#pragma once

#include "server/agent/openmp/llvm/abi.h"

#include <string>

namespace offload::agent::openmp::llvm {

/// What to register in its place: the CPU's images alone, tidied for gdb. It lasts for good.
/// A binary in an unknown format is left as it is.
Binary* adopt(Binary* binary);
/// What `adopt` returned for it.
Binary* withdraw(Binary* binary);

struct Region {
    std::string name;
    uintptr_t code = 0; ///< In its image on the device; 0 if the device is not the CPU.
    std::string why_no_code;
};

/// Why a region of an unknown compiler's is not followed, with the fix.
std::string why_unknown();

/// The runtime has just loaded an image for that device. Newer ones do so on any use of a device,
/// such as omp_target_alloc.
void note_loaded_image(int32_t device);
/// Has the runtime load the device's images, and follows their declared variables from now on.
void load_images(int32_t device);
/// `handle` is what the host knows the region by.
Region find_region(const void* handle, int32_t device);

} // namespace offload::agent::openmp::llvm
