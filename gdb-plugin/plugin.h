#pragma once

namespace offload::plugin {

/// Installs the commands and event handlers that the route calls for.
void start();

} // namespace offload::plugin
