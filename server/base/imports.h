#pragma once

#include <link.h>
#include <string_view>

namespace offload {

/// Makes one loaded library find `address` under the name of a symbol that it imports. Returns
/// whether it does import it.
bool redirect_import(const link_map& library, std::string_view symbol, const void* address);

} // namespace offload
