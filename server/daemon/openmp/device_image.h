#pragma once

#include <string>

namespace offload::server {

/// Rewrites the debug info of an x86-64 image of clang's target regions, and nothing else in it.
/// The compiler's own variables go, regions get short names, and loop counters their true places.
/// An image that it cannot read comes back as it is.
std::string tidy_device_image(std::string image);

} // namespace offload::server
