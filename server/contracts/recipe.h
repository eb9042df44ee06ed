// A recipe records how a program asked its runtime to build kernels, so that we can build them too.
#pragma once

#include "server/base/text.h"

#include <algorithm>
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
    bool compiled_alone = false; ///< The unit was compiled by clCompileProgram, to be linked later.
};

/// The real device's processor. It decides results that the language leaves open, such as the
/// integer that a float converts to when it is out of range.
enum class Processor : uint8_t { x86, x86_avx512, nvidia_gpu, amd_gpu, other };

/// The build options that the vendor's runtime takes from environment variables.
struct VendorOptions {
    std::optional<std::string> replacement; ///< Replaces the program's own options.
    std::string for_building;               ///< Appended to the options of clBuildProgram.
    std::string for_compiling;              ///< Appended to the options of clCompileProgram.
};

/// What the real device's compiler tells a kernel about itself.
struct DeviceTraits {
    int version = 120; ///< As in __OPENCL_VERSION__.
    std::string default_standard = "CL1.2";
    Strings extensions; ///< Extensions and optional features.
    bool images = false;
    /// Other macros that the source tests: those that the device's compiler predefines, with their
    /// values, and those that it does not.
    std::map<std::string, std::string> defined;
    Strings undefined;
    Processor processor = Processor::x86;
    VendorOptions options;
    std::string name;
    /// Its limits, by OpenCL's names for them, such as CL_DEVICE_LOCAL_MEM_SIZE.
    std::map<std::string, uint64_t> limits;
};

/// The files of a captured program, which is built where they may no longer be.
struct CarriedFiles {
    std::map<std::string, std::string> texts; ///< By absolute path.
    Strings sources;                          ///< The files that the units' #line directives name.
    Strings generated; ///< Those of the sources that are saved copies of text in no file.
    Strings include_directories;
};

/// All that it takes to build a program's kernels again. A new field of this or its parts must be
/// stored in captures too: see server/capture/description.cpp.
struct Recipe {
    std::vector<Unit> units;
    DeviceTraits device;
    std::string directory;               ///< The program's working directory.
    std::optional<CarriedFiles> carried; ///< Only a capture's recipe has them.

    [[nodiscard]] bool is_all_opencl_c() const {
        return std::ranges::all_of(
            units, [](const Unit& unit) { return unit.language == Language::opencl_c; });
    }
};

} // namespace offload
