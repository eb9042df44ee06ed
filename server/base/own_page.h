#pragma once

#include <cstddef>

namespace offload {

/// The alignment for an object that one of the agent's threads sleeps on. Linux may read such an
/// object at any time, so its page cannot be protected to watch the host's accesses. Giving the
/// object a whole page keeps the program's data off that page.
constexpr size_t own_page = 4096;

} // namespace offload
