#pragma once

namespace offload::agent {

/// Starts the session, as an API's loader starts an adapter. Returns whether the process is
/// checked, in which case the adapter must tell the host model what the program does.
bool start_adapter();

} // namespace offload::agent
