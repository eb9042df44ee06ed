#pragma once

#include "server/agent/replay/arrays.h"
#include "server/capture/file.h"

namespace offload::agent::replay {

struct Comparison {
    std::string text; ///< A line for each array.
    size_t differing = 0;
};

/// Compares each array, bit for bit, with the file's result. If the file has none, it says what the
/// launch has changed.
Comparison compare_with_capture(const capture::Reader& file, const std::vector<Array>& arrays,
                                std::span<std::byte* const> contents);

} // namespace offload::agent::replay
