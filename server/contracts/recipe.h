#pragma once

#include "server/base/text.h"

#include <cstdint>
#include <map>
#include <optional>

namespace offload {

enum class Language : uint8_t { opencl_c, spirv };

/// One translation unit, as the program gave it to the runtime.
struct Unit {
    Language language = Language::opencl_c;
    std::string text;
    std::string options;
    std::map<std::string, std::string> headers; ///< Embedded headers, by include name.
    bool compiled_alone = false;                ///< By clCompileProgram, to be linked later.
};

/// Decides what the language leaves open, such as the integer that too large a float becomes.
enum class Processor : uint8_t { x86, x86_avx512, nvidia_gpu, amd_gpu, other };

/// What the vendor's runtime takes from environment variables.
struct VendorOptions {
    std::optional<std::string> replacement; ///< In place of the program's own options.
    std::string for_building;               ///< After them, in clBuildProgram.
    std::string for_compiling;              ///< After them, in clCompileProgram.
};

/// What the real device's compiler tells a kernel about itself.
struct DeviceTraits {
    int version = 120; ///< As in __OPENCL_VERSION__.
    std::string default_standard = "CL1.2";
    Strings extensions; ///< Extensions and optional features.
    bool images = false;
    /// The device's answers about other predefined macros that the source tests.
    std::map<std::string, std::string> defined;
    Strings undefined;
    Processor processor = Processor::x86;
    VendorOptions options;
};

/// All that it takes to build a program's kernels again.
struct Recipe {
    std::vector<Unit> units;
    DeviceTraits device;
    std::string directory; ///< The program's working directory.
};

} // namespace offload
