#pragma once

#include <string>
#include <string_view>

namespace offload {

/// Returns 32 hexadecimal digits that identify `bytes`. The hash is not cryptographic.
std::string content_hash(std::string_view bytes);

} // namespace offload
