#pragma once

#include "server/base/span.h"

#include <level_zero/ze_api.h>

#include <vector>

namespace offload::agent::level_zero {

/// One side of zeCommandListAppendMemoryCopyRegion.
struct Rectangle {
    ze_copy_region_t part;
    uint32_t pitch;
    uint32_t slice_pitch;

    /// The bytes of each row, counted from the side's pointer. A depth of 0 means two dimensions.
    [[nodiscard]] std::vector<Span> rows() const {
        std::vector<Span> spans;
        for (uint64_t slice = 0; slice < std::max(part.depth, 1U); ++slice) {
            for (uint64_t row = 0; row < part.height; ++row) {
                const uint64_t begin = part.originX + ((part.originY + row) * pitch) +
                                       (part.depth != 0 ? (part.originZ + slice) * slice_pitch : 0);
                spans.push_back({begin, begin + part.width});
            }
        }
        return spans;
    }
};

} // namespace offload::agent::level_zero
