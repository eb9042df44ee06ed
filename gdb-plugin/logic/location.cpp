#include "gdb-plugin/logic/location.h"

#include <algorithm>

namespace offload::plugin {

namespace {

/// A pending breakpoint's location may still have its condition and its thread attached.
std::string location_alone(const std::string& spec) {
    size_t end = std::string::npos;
    for (const char* keyword : {" if ", " thread ", " task ", " inferior ", " -force-condition"}) {
        end = std::min(end, spec.find(keyword));
    }
    return spec.substr(0, end);
}

/// Returns the position after the first `end` at or after `from`, or else the end of the source.
size_t position_after(std::string_view source, std::string_view end, size_t from) {
    const size_t found = source.find(end, from);
    return found == std::string_view::npos ? source.size() : found + end.size();
}

/// Returns the position after the string or character literal that begins at `start`. A quote with
/// no partner on its line, such as a digit separator, is passed over alone.
size_t position_after_literal(std::string_view source, size_t start) {
    for (size_t at = start + 1; at < source.size() && source[at] != '\n'; ++at) {
        if (source[at] == source[start]) {
            return at + 1;
        }
        at += source[at] == '\\' ? 1 : 0;
    }
    return start + 1;
}

} // namespace

std::string file_in_spec(const std::string& spec) {
    std::string text = location_alone(spec);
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
    const Strings words = split(location_alone(spec), " :");
    return words.empty() ? std::nullopt : parse_number(words.back());
}

bool begins_in_raw_string(std::string_view source, uint64_t line) {
    size_t target = 0;
    for (; line > 1 && target < source.size(); --line) {
        target = position_after(source, "\n", target);
    }
    for (size_t at = 0; at < target;) {
        const std::string_view rest = source.substr(at);
        if (rest.starts_with("R\"")) {
            const size_t text = position_after(source, "(", at);
            at = position_after(source, ")" + std::string(rest.substr(2, text - at - 3)) + "\"",
                                text);
            if (at > target) {
                return true;
            }
        } else if (rest.starts_with("//") || rest.starts_with("/*")) {
            at = position_after(source, rest[1] == '/' ? "\n" : "*/", at + 2);
        } else {
            at = rest[0] == '"' || rest[0] == '\'' ? position_after_literal(source, at) : at + 1;
        }
    }
    return false;
}

} // namespace offload::plugin
