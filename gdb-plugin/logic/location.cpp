#include "gdb-plugin/logic/location.h"

#include <algorithm>

namespace offload::plugin {

std::string file_in_spec(const std::string& spec) {
    std::string text = spec.substr(0, spec.find(" if "));
    const std::string_view option = "-source ";
    size_t end = text.rfind(':');
    if (text.starts_with(option)) {
        text.erase(0, option.size());
        end = std::min(text.find(" -line "), text.find(" -function "));
    } else if (end == std::string::npos || !contains(text.substr(0, end), ".")) {
        return {};
    }
    text = text.substr(0, end);
    if (text.starts_with('"') || text.starts_with('\'')) {
        text = text.substr(1, text.size() - (text.size() > 1 && text.back() == text[0] ? 2 : 1));
    }
    return text;
}

std::optional<uint64_t> line_in_spec(const std::string& spec) {
    const Strings words = split(spec.substr(0, spec.find(" if ")), " :");
    return words.empty() ? std::nullopt : parse_number(words.back());
}

} // namespace offload::plugin
