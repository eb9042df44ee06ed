#pragma once

#include <cstddef>

namespace offload {

/// The alignment for an object that one of the agent's threads sleeps on. The system may read such
/// an object at any time, so the host's accesses cannot be watched on its page. With a page to
/// itself, it is never beside the program's data.
constexpr size_t own_page = 4096;

} // namespace offload
