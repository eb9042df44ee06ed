#pragma once

#include "server/engine/checks/unwritten.h"
#include "server/engine/executor/image.h"

namespace offload::engine {

/// A call of read_image or write_image that a work-item is about to make.
struct PixelAttempt {
    const void* image = nullptr;
    uint32_t sampler = 0;
    const void* coordinate = nullptr; ///< Four ints or four floats.
    uint32_t use = 0;                 ///< The bits of pixel_use.
    uint32_t site = 0;

    [[nodiscard]] bool has(uint32_t bits) const { return (use & bits) != 0; }
};

/// Checks that each use of an image suits its format and its sampler, and follows which of its
/// pixels are written.
class Images {
public:
    Images(const Run& run, const void* const* arguments, const Bindings& bindings,
           Findings& findings, Unwritten& unwritten);

    /// `doubt` is the coordinates' shadow code, and `code` that of a colour that is written.
    /// Returns the code of a pixel that is read.
    uint8_t use(const PixelAttempt& attempt, uint8_t doubt, uint8_t code);

private:
    /// How a launch has used an image that it was given both to read and to write.
    struct Overlap {
        std::vector<uint8_t> uses; ///< For each pixel, bit 0 for a read and bit 1 for a write.
        std::array<uint32_t, 2> sites{};     ///< Of the last read and the last write.
        std::optional<uint32_t> first_fault; ///< The site at which the two first met.
    };
    struct Given {
        const Image* image = nullptr;
        bool writable = false;
        UnwrittenPixel origin;
        Overlap* overlap = nullptr;
    };

    bool check_call(const Given& given, const PixelAttempt& attempt);
    void check_overlap(const Given& given, const PixelAttempt& attempt,
                       std::span<const int32_t> position, uint64_t index);
    template <typename Word>
    void report(FindingKind kind, const Given& given, const PixelAttempt& attempt, Word word);

    Findings& findings_;
    Unwritten& unwritten_;
    std::vector<Given> given_;
    std::map<uint32_t, Overlap> overlaps_; ///< By block.
};

} // namespace offload::engine
