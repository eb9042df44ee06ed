#pragma once

#include <string>

namespace offload::server {

/// Breaks up lines that hold whole functions, as stringified source does. Others stay as they are.
std::string make_readable(const std::string& text);
/// A file name taken from the first kernel in `text`.
std::string generated_name(const std::string& text);

} // namespace offload::server
