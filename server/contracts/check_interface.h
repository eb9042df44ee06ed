// What checked code and the agent expect of each other, besides check_state.h.
#pragma once

#include "server/contracts/check_state.h"

#include <cstdint>

namespace offload {

/// Each byte of a value has a shadow byte, which says why it cannot be trusted.
namespace shadow {
constexpr uint8_t written = 0;
constexpr uint8_t unwritten = 1; ///< In buffers and local memory only.
constexpr uint8_t copied = 2;    ///< Likewise: a copy of something unwritten.
/// From here on, a private variable that was never written. Variables share these in turn.
constexpr uint8_t first_variable = 3;
/// From here on, the agent gives them meanings during a launch.
constexpr uint8_t first_dynamic = 103;
/// Made up after a fault that was reported, so it must cause no other finding.
constexpr uint8_t excused = 255;

constexpr uint8_t of_variable(uint32_t unset_index) {
    return first_variable + (unset_index % (first_dynamic - first_variable));
}
} // namespace shadow

/// A site number that stands for CheckState::site.
constexpr uint32_t callers_site = 0;
constexpr uint32_t max_stamped_site = (1U << (stamp_item_shift - stamp_site_shift)) - 1;

/// OpenCL C's fence flags, and one of ours.
namespace fence {
constexpr uint32_t local = 1;
constexpr uint32_t global = 2;
constexpr uint32_t optional_meeting = 1U << 31; ///< Part of the group may stay away.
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

enum class AtomicKind : uint32_t { load, store, exchange, update };

/// What makes a value matter.
enum class Purpose : uint32_t { stored, address, decision, printed };

} // namespace offload
