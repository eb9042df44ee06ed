#pragma once

#include <cstdint>
#include <functional>

namespace offload::agent {

/// A GPU may need the room, and says so only when a later command fails. So nothing larger than
/// this is held back there.
constexpr uint64_t max_held_on_gpu = uint64_t{32} << 20;

/// Puts off a real release, so that the address is not used again while stale uses are likely.
/// The host model must not be locked: this may call the runtime to release older ones.
void quarantine(uint64_t bytes, std::function<void()> release);
/// Releases them all, to make room. Returns false if there were none.
bool empty_quarantine();

} // namespace offload::agent
