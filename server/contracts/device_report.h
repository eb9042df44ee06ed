// How the host and a device copy talk.
//
// After the kernel's own parameters, a device copy takes these:
// - A buffer of zeroes for its report, which has a TestRecord for each of the manifest's tests.
// - Two 64-bit numbers for each of the manifest's given pointers: how far into its area it points,
//   and the area's size.
// - In PTX only, four more: the number of dimensions, and the global offset in each. NVIDIA's
// driver
//   has no documented way to tell a kernel those.
#pragma once

#include <array>
#include <cstdint>

namespace offload::device_report {

/// The numbers of areas. Those of the manifest's given pointers and variables follow in turns.
constexpr uint32_t null_area = 0;
constexpr uint32_t unset_area = 1; ///< The pointer is a variable that was never set.
constexpr uint32_t first_area = 2;
constexpr uint32_t area_bits = 16;

constexpr uint32_t area_of_given(uint32_t index) {
    return first_area + (2 * index);
}
constexpr uint32_t area_of_variable(uint32_t index) {
    return first_area + (2 * index) + 1;
}

/// A work-item's position is its group's index, followed by this many bits for its own index in the
/// group. The executor runs work-items in the order of their positions.
constexpr uint32_t item_bits = 13;
constexpr uint32_t position_bits = 44;
/// A work-item's rank is this less its position, so the first has the highest and none has 0.
constexpr uint64_t top_rank = (uint64_t{1} << position_bits) - 1;
constexpr uint32_t piece_bits = 64 - position_bits;

/// What a test has found. Work-items cannot take a lock, so each word is an atomic sum or maximum.
struct TestRecord {
    uint64_t count = 0;
    uint64_t rank = 0; ///< Of the first work-item that failed the test.
    /// That work-item's first fault, in pieces from the lowest bit up: 64 bits for the offset in
    /// the area or the index in the inner array, and then the area's number. Each piece has the
    /// rank above it, so that the same work-item wins in every word.
    std::array<uint64_t, 4> pieces{};
};

static_assert(64 + area_bits == 4 * piece_bits);

} // namespace offload::device_report
