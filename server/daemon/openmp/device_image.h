#pragma once

#include <string>

namespace offload::server {

/// Rewrites the debug info of an x86-64 image of clang's target regions, and changes nothing else.
/// It hides the compiler's own variables, gives regions short names and corrects the locations of
/// loop counters. An image that it cannot read is returned unchanged.
std::string tidy_device_image(std::string image);

} // namespace offload::server
