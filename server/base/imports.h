#pragma once

#include <functional>
#include <link.h>
#include <string_view>

namespace offload {

/// Points a loaded library's import of `symbol` at `address`. Returns false if the library does not
/// import that symbol.
bool redirect_import(const link_map& library, std::string_view symbol, const void* address);
/// Does the same for each import for which `choose` returns an address and not null.
bool redirect_imports(const link_map& library,
                      const std::function<const void*(std::string_view symbol)>& choose);
/// Whether a loaded object is linked against a library whose name starts with `prefix`.
bool needs_library(const link_map& object, std::string_view prefix);

} // namespace offload
