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

    /// From the first byte of the first row to the end of the last.
    [[nodiscard]] Span bounds() const {
        const uint64_t slice = part.depth != 0 ? slice_pitch : 0;
        const uint64_t begin =
            part.originX + (uint64_t{part.originY} * pitch) + (part.originZ * slice);
        return {begin, begin + part.width + ((std::max(part.height, 1U) - uint64_t{1}) * pitch) +
                           ((std::max(part.depth, 1U) - 1) * slice)};
    }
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
