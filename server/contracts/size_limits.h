// Limits on the size of messages and programs. Keep docs/limits.md in step with them.
#pragma once

#include "server/contracts/recipe.h"

namespace offload {

constexpr size_t max_message_bytes = size_t{256} << 20;
/// These limit one program, including its embedded headers and everything that is linked into it.
constexpr size_t max_source_bytes = size_t{64} << 20;
constexpr size_t max_spirv_bytes = size_t{128} << 20;

/// Throws Error, as in "its source is over the limit of 64 MiB", if `bytes` is over `limit`.
void check_size(const std::string& what, size_t bytes, size_t limit);
void check_size(const Recipe& recipe);

} // namespace offload
