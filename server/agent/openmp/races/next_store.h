#pragma once

#include "server/base/span.h"

#include <optional>

namespace offload::agent::openmp::races {

/// The value that the code at `pc` is about to store in `bytes`, if it only fetches its operands
/// from its frame first, as unoptimised code does.
std::optional<uint64_t> value_to_be_stored(uintptr_t pc, uintptr_t frame_pointer, Span bytes);

} // namespace offload::agent::openmp::races
