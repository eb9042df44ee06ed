#pragma once

namespace offload::plugin {

/// Keeps the signals that Mono uses for itself from stopping gdb.
void tolerate_managed_runtimes();

} // namespace offload::plugin
