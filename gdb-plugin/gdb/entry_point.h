// The one function that the Python module calls. The plugin's library defines it.
#pragma once

namespace offload::plugin {

/// Installs the commands and event handlers that the route calls for.
[[gnu::visibility("default")]] void start();

} // namespace offload::plugin
