// The constants that a checked kernel passes to the engine's services. The structures that the two
// share are in check_state.h.
#pragma once

#include "server/contracts/check_state.h"

#include <cstdint>

namespace offload {

/// Each byte of a value has a shadow byte. Its code is 0 if the byte was written, and otherwise
/// says where the unwritten byte came from.
namespace shadow {
constexpr uint8_t written = 0;
constexpr uint8_t unwritten = 1; ///< A byte of a buffer or of local memory that was never written.
/// A byte of a buffer or of local memory that holds a copy of an unwritten byte.
constexpr uint8_t copied = 2;
/// Each code from this one up to `first_dynamic` names a private variable that was never written.
/// If there are more variables than codes, several share one.
constexpr uint8_t first_variable = 3;
/// The engine gives meanings to the codes from this one up while a launch runs.
constexpr uint8_t first_dynamic = 103;
/// The engine made the value up after it reported a fault, so using it causes no further finding.
constexpr uint8_t excused = 255;

constexpr uint8_t of_variable(uint32_t unset_index) {
    return first_variable + (unset_index % (first_dynamic - first_variable));
}
} // namespace shadow

/// Library code passes this site number to mean the user's line that called it, which is in
/// CheckState::site.
constexpr uint32_t callers_site = 0;
/// The largest site number that fits in a stamp.
constexpr uint32_t max_stamped_site = (1U << (stamp_item_shift - stamp_site_shift)) - 1;

/// OpenCL C's fence flags, and one of ours.
namespace fence {
constexpr uint32_t local = 1;
constexpr uint32_t global = 2;
/// It is no fault if only part of the group reaches this collective.
constexpr uint32_t optional_meeting = 1U << 31;
} // namespace fence

/// OpenCL C's memory_order, and one for the atomics of OpenCL 1.2.
enum class MemoryOrder : uint32_t {
    relaxed = 0,
    acquire = 2,
    release = 3,
    acquire_release = 4,
    sequential = 5,
    legacy = 6,
};

/// OpenCL C's memory_scope.
enum class MemoryScope : uint32_t { work_item, work_group, device, all_devices, sub_group };

/// Whether an atomic of this scope is atomic for other work-groups too.
constexpr bool is_wide(MemoryScope scope) {
    return scope == MemoryScope::device || scope == MemoryScope::all_devices;
}

enum class AtomicKind : uint32_t { load, store, exchange, update };

/// What a kernel does with a value at the point where an unwritten value is a fault.
enum class ValueUse : uint32_t { stored, address, decision, printed };

/// How a broadcast or a shuffle picks the work-item whose value it returns.
enum class LaneChoice : uint32_t {
    group_broadcast,
    broadcast,
    index,
    exclusive_or,
    up,
    down,
    /// Intel's shuffles take a second value for the lanes past the sub-group's edge.
    up_with_spare,
    down_with_spare,
};

/// What a call of read_image or write_image does, as a set of bits.
namespace pixel_use {
constexpr uint32_t writes = 1;
constexpr uint32_t sampled = 2;
constexpr uint32_t float_coordinates = 4;
// The types of channel that the call is made for. SPIR-V does not say which integers it means.
constexpr uint32_t floats = 8;
constexpr uint32_t signed_integers = 16;
constexpr uint32_t unsigned_integers = 32;
} // namespace pixel_use

} // namespace offload
