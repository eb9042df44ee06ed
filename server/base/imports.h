#pragma once

#include <link.h>
#include <string_view>

namespace offload {

/// Points a loaded library's import of `symbol` at `address`. Returns false if the library does not
/// import that symbol.
bool redirect_import(const link_map& library, std::string_view symbol, const void* address);
/// Whether a loaded object is linked against a library whose name starts with `prefix`.
bool needs_library(const link_map& object, std::string_view prefix);

} // namespace offload
