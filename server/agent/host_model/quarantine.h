#pragma once

#include <cstdint>
#include <functional>

namespace offload::agent::opencl::checked {

/// Puts off a real release, so that the address is not used again while stale uses are likely.
/// The world must not be locked: this may call the runtime to release older ones.
void quarantine(uint64_t bytes, std::function<void()> release);
/// Releases them all, to make room. Returns false if there were none.
bool empty_quarantine();

} // namespace offload::agent::opencl::checked
