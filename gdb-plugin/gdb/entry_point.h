#pragma once

namespace offload::plugin {

/// Installs the commands and event handlers that the route calls for.
[[gnu::visibility("default")]] void start();

} // namespace offload::plugin
