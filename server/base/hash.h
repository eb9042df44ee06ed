#pragma once

#include <string>
#include <string_view>

namespace offload {

/// 32 hexadecimal digits that identify `bytes`. Not proof against forgery.
std::string content_hash(std::string_view bytes);

} // namespace offload
