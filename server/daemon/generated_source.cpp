#include "server/daemon/generated_source.h"

#include "server/base/text.h"

#include <algorithm>
#include <cctype>

namespace offload::server {

namespace {

/// The length of the comment or literal at the start of `rest`; 1 for anything else.
size_t token_length(std::string_view rest) {
    const auto through = [&](std::string_view end) {
        const size_t found = rest.find(end, 2);
        return found == std::string_view::npos ? rest.size() : found + end.size();
    };
    if (rest.starts_with("//")) {
        return through("\n");
    }
    if (rest.starts_with("/*")) {
        return through("*/");
    }
    if (rest[0] != '"' && rest[0] != '\'') {
        return 1;
    }
    size_t at = 1;
    while (at < rest.size() && rest[at] != rest[0]) {
        at += rest[at] == '\\' ? 2 : 1;
    }
    return std::min(at + 1, rest.size());
}

/// Puts each statement on a line of its own.
std::string reflow(std::string_view line) {
    std::string result;
    std::string statement;
    size_t depth = 0;
    int parentheses = 0;
    int initialisers = 0;
    const auto end_statement = [&] {
        if (!trim(statement).empty()) {
            result.append(4 * depth, ' ').append(trim(statement)).append("\n");
        }
        statement.clear();
    };
    while (!line.empty()) {
        const std::string_view token = line.substr(0, token_length(line));
        line.remove_prefix(token.size());
        parentheses += static_cast<int>(token == "(") - static_cast<int>(token == ")");
        const bool in_expression = parentheses > 0 || initialisers > 0;
        if (token == "{" && (in_expression || trim(statement).ends_with('='))) {
            ++initialisers;
            statement += token;
        } else if (token == "}" && initialisers > 0) {
            --initialisers;
            statement += token;
        } else if (token == "}") {
            end_statement();
            depth -= std::min<size_t>(depth, 1);
            statement = token;
            if (!trim(line).starts_with(';')) {
                end_statement();
            }
        } else {
            statement += token;
            if (token == "{" || (token == ";" && !in_expression)) {
                end_statement();
                depth += token == "{" ? 1 : 0;
            }
        }
    }
    end_statement();
    return result;
}

/// Splits the text into identifiers and single other characters. Comments and literals are left
/// out.
Strings tokens_of(std::string_view text) {
    Strings tokens;
    bool in_word = false;
    while (!text.empty()) {
        const size_t length = token_length(text);
        const auto letter = static_cast<unsigned char>(text[0]);
        const bool word = std::isalnum(letter) != 0 || letter == '_';
        if (word && in_word) {
            tokens.back() += text[0];
        } else if (length == 1 && std::isspace(letter) == 0) {
            tokens.emplace_back(1, text[0]);
        }
        in_word = word;
        text.remove_prefix(length);
    }
    return tokens;
}

/// Whether the token can come just before a kernel's name. That is `void`, or the end of an
/// attribute that follows it.
bool is_return_type(const std::string& token) {
    return token == "void" || token == ")";
}

} // namespace

std::string make_readable(const std::string& text) {
    std::string result;
    bool continued = false;
    for (size_t start = 0; start < text.size();) {
        const size_t end = std::min(text.find('\n', start), text.size());
        const std::string_view line = std::string_view(text).substr(start, end - start);
        const bool directive = continued || trim(line).starts_with('#');
        continued = line.ends_with('\\');
        const bool crowded =
            contains(line, "kernel") && contains(line, "{") && std::ranges::count(line, ';') > 1;
        if (crowded && !directive && !continued) {
            result += reflow(line);
        } else {
            result.append(line).append("\n");
        }
        start = end + 1;
    }
    return result;
}

std::string generated_name(const std::string& text) {
    const Strings tokens = tokens_of(text);
    bool in_kernel = false;
    for (size_t at = 0; at + 1 < tokens.size(); ++at) {
        const std::string& token = tokens[at];
        if (token == "kernel" || token == "__kernel" || token == "KERNEL") {
            in_kernel = true;
        } else if (token == ";" || token == "{" || token == "#") {
            in_kernel = false;
        } else if (in_kernel && tokens[at + 1] == "(" && token != "__attribute__" &&
                   is_return_type(tokens[at - 1])) {
            return token.substr(0, 100) + ".cl";
        }
    }
    return "generated.cl";
}

} // namespace offload::server
