#pragma once

#include "server/base/error.h"

#include <string_view>

namespace offload {

/// Removes any byte order mark from the contents of a text file. Throws Error, naming the file, if
/// it is UTF-16.
inline std::string_view utf8_text(std::string_view bytes, const std::string& name) {
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
        throw Error(name + " is UTF-16; save it as UTF-8");
    }
    constexpr std::string_view mark = "\xef\xbb\xbf";
    return bytes.substr(bytes.starts_with(mark) ? mark.size() : 0);
}

} // namespace offload
