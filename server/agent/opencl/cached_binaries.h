#pragma once

#include <string>

namespace offload::agent::opencl {

/// Whether to refuse the binary with this hash, so that the program builds it from source again.
/// That is so if its source is unknown, and the caller is known to answer a refusal in that way.
bool should_be_rebuilt(const std::string& binary);

} // namespace offload::agent::opencl
