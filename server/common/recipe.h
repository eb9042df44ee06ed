#pragma once

#include "server/common/text.h"

#include <cstdint>
#include <map>

namespace offload {

enum class Language : uint8_t { opencl_c, spirv };

/// One translation unit, as the program gave it to the runtime.
struct Unit {
    Language language = Language::opencl_c;
    std::string text;
    std::string options;
    std::map<std::string, std::string> headers; ///< Embedded headers, by include name.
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
};

/// All that it takes to build a program's kernels again.
struct Recipe {
    std::vector<Unit> units;
    DeviceTraits device;
    std::string directory; ///< The program's working directory.
};

} // namespace offload
