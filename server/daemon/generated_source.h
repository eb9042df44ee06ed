// Prepares kernel text that is in no file of the user's, so that gdb can show it from a saved copy.
#pragma once

#include <string>

namespace offload::server {

/// Breaks up lines that hold several statements, as source from a stringifying macro does, and
/// indents text that has no indentation at all. It changes only white space.
std::string make_readable(const std::string& text);
/// A file name taken from the first kernel in `text`.
std::string generated_name(const std::string& text);

} // namespace offload::server
