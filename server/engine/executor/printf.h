#pragma once

#include "server/contracts/kernel_interface.h"

#include <span>
#include <string>
#include <string_view>

namespace offload::engine {

/// OpenCL C's printf: C's, with vectors as in "%v4hlf". A conversion that makes no sense is
/// copied to the output.
std::string format_print(std::string_view format, std::span<const PrintArgument> arguments);

} // namespace offload::engine
