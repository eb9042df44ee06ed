#pragma once

namespace offload::agent {

/// Reports a SYCL wait that a live host accessor blocks, and ends the program, which would hang.
/// DPC++ holds such commands back by itself, so no API sees them. It does nothing without DPC++.
void watch_host_accessors();

} // namespace offload::agent
