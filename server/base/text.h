#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace offload {

using Strings = std::vector<std::string>;

bool contains(std::string_view text, std::string_view part);
bool contains(const Strings& list, std::string_view item);
std::string_view trim(std::string_view text);
/// Splits at any of `separators` and drops empty pieces.
Strings split(std::string_view text, std::string_view separators = " \t\r\n");
/// Splits at white space, keeping quoted pieces whole and dropping their quotes.
Strings split_quoted(std::string_view text);
std::string join(const Strings& pieces, std::string_view separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
/// The whole of `text` as a number; base 16 accepts a leading 0x.
std::optional<uint64_t> parse_number(std::string_view text, int base = 10);
/// As in "0x1f".
std::string hexadecimal(uint64_t number);
/// Quoted so that a user can paste it into a shell.
std::string shell_quote(const std::string& word);
/// Returns text such as "1 launch" or "2 launches". The default plural adds an s.
std::string count_of(uint64_t count, const std::string& noun, const std::string& plural = {});
bool matches_glob(const std::string& pattern, const std::string& text);
/// Shows control characters as escapes, so that a program's text cannot drive a terminal.
std::string printable(std::string_view text);
/// Whether `path` ends with the whole path components in `tail`.
bool path_ends_with(std::string_view path, std::string_view tail);

} // namespace offload
