// Follows SYCL's buffers and host accessors, which DPC++ keeps to itself, so that no API sees them.
#pragma once

#include <cstdint>

namespace offload::agent {

/// From now on, a wait that a live host accessor blocks is reported, and ends the program, which
/// would hang. It does nothing without DPC++.
void follow_sycl_buffers();
/// Whether a live sycl::buffer was made from the program's own memory at this address. Memory that
/// DPC++ has allocated does not count, since DPC++ may free that at any time.
bool is_lent_to_sycl(uintptr_t address);

} // namespace offload::agent
