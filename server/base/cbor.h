#pragma once

#include <string_view>

namespace offload {

/// Throws Error unless `bytes` starts with a whole CBOR value of the shallow kind that `encode`
/// writes. The decoder recurses without a limit, so damage could overflow its stack.
void check_cbor_shape(std::string_view bytes);

} // namespace offload
