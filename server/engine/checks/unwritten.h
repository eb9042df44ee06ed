#pragma once

#include "server/engine/checks/findings.h"

namespace offload::engine {

/// The pixel of one image that was last read while unwritten.
struct UnwrittenPixel {
    std::string image; ///< The image's name.
    BufferPointer buffer;
    std::vector<int32_t> position;
    uint8_t code = 0;
};

/// The lane that one shuffle or broadcast last read, although no work-item offered a value there.
struct MissingLane {
    uint32_t site = 0;
    /// A shift has read past the edge of a full sub-group. Correct reductions do so in the lanes
    /// whose results they drop, so such a value may decide a branch or be stored in local memory.
    bool is_past_edge = false;
    Size3 reader{};
    int64_t lane = 0;
    uint64_t lanes = 0; ///< How many the group has.
    uint8_t code = 0;
    uint8_t used_code = 0; ///< The code of what is computed from such a value.
};

/// Finds uses of values that were never written.
///
/// Each value in a checked kernel has a shadow code, which is passed on to whatever is computed
/// from it. Merely copying an unwritten value is no fault. In `x = a[i]; y = x + 1; if (y > 0)`,
/// the finding comes at the branch, and names the addition as the use and `a[i]` as the origin. A
/// code is only one byte, so this class keeps a table of the origin and first use that each code
/// stands for.
class Unwritten {
public:
    Unwritten(const Command& launch, Findings& findings) : launch_(launch), findings_(findings) {}

    /// Fills in the shadow of a value that is being read.
    void load(Area& area, uint64_t offset, std::span<uint8_t> codes, uint32_t site);
    void store(Area& area, uint64_t offset, std::span<const uint8_t> codes, uint32_t site);
    /// Returns the code for a result that is computed at `site` from a value with `code`.
    uint8_t use(uint8_t code, uint32_t site);
    /// Reports a finding if `code` is an unwritten value's. `purpose` says how the kernel depends
    /// on it.
    void consume(uint8_t code, uint32_t site, ValueUse purpose);

    /// The code for a value that comes from the pixel or the lane, which must outlive the launch.
    uint8_t code_for(UnwrittenPixel& pixel);
    uint8_t code_for(MissingLane& lane);
    [[nodiscard]] bool is_from_missing_lane(uint8_t code) const {
        return meaning_of(code).lane != nullptr;
    }
    /// Checks a value that is stored in an image, and returns the pixel's new code.
    uint8_t store_pixel(uint8_t code, uint32_t site);

private:
    struct Meaning {
        const Area* area = nullptr;
        uint64_t offset = 0;
        uint32_t read_at = 0;
        bool copied = false;
        uint8_t variable_code = 0;
        std::optional<uint32_t> used_at;
        const UnwrittenPixel* pixel = nullptr;
        const MissingLane* lane = nullptr;
    };

    [[nodiscard]] Meaning meaning_of(uint8_t code) const;
    uint8_t add(const Meaning& meaning);
    [[nodiscard]] const Variable* variable_for(uint8_t code, uint32_t site) const;
    std::string describe_origin(Finding& finding, const Meaning& meaning, uint32_t site) const;
    void report_lane(const MissingLane& lane, uint32_t site, ValueUse purpose);
    static void detect_host_writes(Area& area, Span span);

    const Command& launch_;
    Findings& findings_;
    std::vector<Meaning> meanings_;
    std::map<std::pair<uint8_t, uint32_t>, uint8_t> uses_;
};

} // namespace offload::engine
