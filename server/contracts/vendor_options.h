#pragma once

#include "server/contracts/recipe.h"

#include <functional>

namespace offload {

using Environment = std::function<std::optional<std::string>(const char* name)>;

/// The build options that the OpenCL platform of this name takes from the environment.
VendorOptions vendor_options(std::string_view platform, const Environment& environment);

} // namespace offload
