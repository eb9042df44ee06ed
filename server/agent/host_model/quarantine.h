#pragma once

#include <cstdint>
#include <functional>

namespace offload::agent {

/// Nothing larger than this is held back on a GPU. The GPU may need the room, and would say so only
/// by failing a later command.
constexpr uint64_t max_held_on_gpu = uint64_t{32} << 20;

/// Puts off a real release, so that the address is not used again while stale uses are likely.
/// The host model must not be locked: this may call the runtime to release older ones.
void quarantine(uint64_t bytes, std::function<void()> release);
/// Carries out all releases that were put off, to make room. Returns false if there were none.
bool empty_quarantine();

} // namespace offload::agent
