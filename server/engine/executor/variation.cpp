// The service through which a varied copy rounds as other devices might.
#include "server/engine/context/variation.h"

#include "server/engine/context/services.h"
#include "server/engine/executor/work_group.h"

#include <cfloat>
#include <cmath>

namespace offload::engine {

namespace {

/// Even with a large gain, a result moves by no more than this part of itself, unless OpenCL allows
/// more.
constexpr double largest_move = 0x1p-9;
/// GPUs interpolate with weights of eight bits.
constexpr double filter_error = 0x1p-8;

/// Every device agrees on a result that needed no rounding. Moving it would also move indices and
/// counts that are held in floats.
bool is_exact(double value, double first, double second, Rounded operation) {
    int exponent = 0;
    switch (operation) {
    case Rounded::sum:
        return value - first == second && value - second == first;
    case Rounded::product:
        return std::fma(first, second, -value) == 0;
    case Rounded::quotient:
        // A GPU multiplies by the reciprocal, which is exact only for a power of two.
        return std::abs(std::frexp(second, &exponent)) == 0.5;
    default:
        return false;
    }
}

/// Spreads each bit of the input over all of the result.
uint64_t scramble(uint64_t bits) {
    for (int round = 0; round < 2; ++round) {
        bits = (bits ^ (bits >> 32)) * 0x9e3779b97f4a7c15;
    }
    return bits ^ (bits >> 29);
}

bool is_overdue(Variation& variation) {
    // Reading the clock each time would cost more than all the rest.
    static thread_local uint16_t calls = 0;
    if (++calls == 0 && std::chrono::steady_clock::now() > variation.deadline) {
        variation.is_overdue = true;
    }
    return variation.is_overdue.load(std::memory_order_relaxed);
}

} // namespace

double gdb_offload_vary(double value, double first, double second, Rounded operation,
                        uint32_t digits, uint32_t ulps, uint32_t place) noexcept {
    Variation& variation = *WorkGroup::running().context().variation;
    const bool is_reversed = variation.run % 2 != 0;
    // A device may flush a subnormal float to zero.
    if (digits == FLT_MANT_DIG && is_reversed && std::abs(value) < FLT_MIN &&
        operation != Rounded::native_curve && operation != Rounded::filtered_pixel) {
        return 0 * value;
    }
    if (!std::isfinite(value) || is_exact(value, first, second, operation) ||
        is_overdue(variation)) {
        return value;
    }
    if (!variation.has_seen(operation)) {
        variation.seen |= 1U << static_cast<uint32_t>(operation);
    }
    const uint64_t for_place = scramble((uint64_t{variation.run / 2} << 32) | place);
    // The low bits are left out, so that both runs of a pair mostly draw the same number.
    const uint64_t random = scramble(for_place ^ (std::bit_cast<uint64_t>(value) >> 40));
    // A function's errors often all lean one way, and so add up faster than those of rounding.
    const bool leans = operation >= Rounded::function && operation <= Rounded::native_curve;
    const bool is_up = (((leans ? for_place : random) & 1) != 0) != is_reversed;
    const double share = 0.25 + (0.75 * static_cast<double>(random >> 11) * 0x1p-53);

    const double allowed = operation == Rounded::filtered_pixel
                               ? filter_error
                               : std::min(std::ldexp(ulps, 1 - static_cast<int>(digits)), 0x1p-7);
    const bool is_absolute =
        operation == Rounded::native_curve || operation == Rounded::filtered_pixel;
    return value + ((is_up ? share : -share) *
                    std::min(allowed * variation.gain, std::max(allowed, largest_move)) *
                    std::max(std::abs(value), is_absolute ? 1.0 : 0.0));
}

} // namespace offload::engine
