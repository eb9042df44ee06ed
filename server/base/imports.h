#pragma once

#include <link.h>
#include <string_view>

namespace offload {

/// Points a loaded library's import of `symbol` at `address`. Returns false if the library does not
/// import that symbol.
bool redirect_import(const link_map& library, std::string_view symbol, const void* address);

} // namespace offload
