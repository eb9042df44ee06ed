#include "server/base/text.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <fnmatch.h>

namespace offload {

namespace {
constexpr std::string_view white_space = " \t\r\n\f\v";
}

bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

bool contains(const Strings& list, std::string_view item) {
    return std::ranges::find(list, item) != list.end();
}

std::string_view trim(std::string_view text) {
    const size_t first = text.find_first_not_of(white_space);
    if (first == std::string_view::npos) {
        return {};
    }
    return text.substr(first, text.find_last_not_of(white_space) - first + 1);
}

Strings split(std::string_view text, std::string_view separators) {
    Strings pieces;
    size_t start = text.find_first_not_of(separators);
    while (start != std::string_view::npos) {
        const size_t end = text.find_first_of(separators, start);
        pieces.emplace_back(text.substr(start, end - start));
        start = text.find_first_not_of(separators, end);
    }
    return pieces;
}

Strings split_quoted(std::string_view text) {
    Strings words;
    bool in_word = false;
    bool quoted = false;
    for (size_t at = 0; at < text.size(); ++at) {
        char letter = text[at];
        if (!quoted && white_space.find(letter) != std::string_view::npos) {
            in_word = false;
            continue;
        }
        if (!in_word) {
            words.emplace_back();
            in_word = true;
        }
        if (letter == '"') {
            quoted = !quoted;
            continue;
        }
        if (letter == '\\' && at + 1 < text.size() && contains("\" \\", text.substr(at + 1, 1))) {
            letter = text[++at];
        }
        words.back() += letter;
    }
    return words;
}

std::string join(const Strings& pieces, std::string_view separator) {
    std::string text;
    for (const std::string& piece : pieces) {
        if (&piece != pieces.data()) {
            text += separator;
        }
        text += piece;
    }
    return text;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
    size_t found = text.find(from);
    if (found == std::string::npos) {
        return text;
    }
    std::string result;
    size_t start = 0;
    for (; found != std::string::npos; found = text.find(from, start)) {
        result.append(text, start, found - start).append(to);
        start = found + from.size();
    }
    return result.append(text, start);
}

std::optional<uint64_t> parse_number(std::string_view text, int base) {
    if (base == 16 && text.starts_with("0x")) {
        text.remove_prefix(2);
    }
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
    if (error != std::errc() || end != text.end()) {
        return std::nullopt;
    }
    return number;
}

std::string hexadecimal(uint64_t number) {
    std::array<char, 2 * sizeof number> digits{};
    return "0x" +
           std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), number, 16).ptr);
}

std::string shell_quote(const std::string& word) {
    const auto plain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view("_-+=/.,:@").find(static_cast<char>(letter)) != std::string::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, plain)) {
        return word;
    }
    return "'" + replace_all(word, "'", "'\\''") + "'";
}

std::string count_of(uint64_t count, const std::string& noun, const std::string& plural) {
    const std::string many = plural.empty() ? noun + "s" : plural;
    return std::to_string(count) + " " + (count == 1 ? noun : many);
}

bool matches_glob(const std::string& pattern, const std::string& text) {
    return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::string printable(std::string_view text) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string shown;
    for (const unsigned char letter : text) {
        if ((letter < ' ' && letter != '\t') || letter == 0x7f) {
            shown += {'\\', 'x', digits[letter / 16], digits[letter % 16]};
        } else {
            shown += static_cast<char>(letter);
        }
    }
    return shown;
}

bool path_ends_with(std::string_view path, std::string_view tail) {
    return path == tail || (path.size() > tail.size() && path.ends_with(tail) &&
                            path[path.size() - tail.size() - 1] == '/');
}

} // namespace offload
