#pragma once

#include <string_view>

namespace offload {

/// Throws Error unless `bytes` starts with a whole, shallow CBOR value such as `encode` writes.
/// Call this before decoding: the decoder recurses without a limit, so a damaged message could
/// overflow the stack.
void check_cbor_shape(std::string_view bytes);

} // namespace offload
