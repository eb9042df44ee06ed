#include "server/daemon/kernel_text.h"

#include <algorithm>
#include <optional>

namespace offload::server {

namespace {

using Role = KernelText::Token::Role;

bool is_word_letter(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || letter == '_' || (letter & 0x80) != 0;
}

/// The length of the comment or white space at the start of `rest`, or 0. A newline counts only if
/// a backslash escapes it.
size_t blank_length(std::string_view rest) {
    if (rest.starts_with("/*")) {
        return std::min(rest.find("*/", 2), rest.size() - 2) + 2;
    }
    if (rest.starts_with("//")) {
        size_t end = rest.find('\n');
        while (end != std::string_view::npos && rest[end - 1] == '\\') {
            end = rest.find('\n', end + 1);
        }
        return std::min(end, rest.size());
    }
    if (rest[0] == '\\') {
        const size_t end = rest.find_first_not_of(" \t", 1);
        return end != std::string_view::npos && rest[end] == '\n' ? end + 1 : 0;
    }
    return rest[0] != '\n' && rest[0] >= 0 && rest[0] <= ' ' ? 1 : 0;
}

/// A token is a word, a literal or any other single character. A quote that is not closed on its
/// line is such a character, so the code after the start of a raw string is still read as code.
size_t token_length(std::string_view rest) {
    if (is_word_letter(rest[0])) {
        return std::ranges::find_if_not(rest, is_word_letter) - rest.begin();
    }
    if (rest[0] == '"' || rest[0] == '\'') {
        for (size_t at = 1; at < rest.size() && rest[at] != '\n'; at += rest[at] == '\\' ? 2 : 1) {
            if (rest[at] == rest[0]) {
                return at + 1;
            }
        }
    }
    return 1;
}

struct Nesting {
    uint16_t blocks = 0;
    uint32_t brackets = 0; ///< Parentheses, and the braces of initialisers.
};

} // namespace

bool is_word(std::string_view token) {
    return !token.empty() && is_word_letter(token[0]);
}

KernelText::KernelText(std::string text) : text_(std::move(text)) {
    find_tokens();
    gather_letters();
    find_nesting();
    find_functions();
}

void KernelText::find_tokens() {
    uint32_t line = 1;
    bool at_line_start = true;
    bool in_directive = false;
    for (size_t at = 0; at < text_.size();) {
        const std::string_view rest = std::string_view(text_).substr(at);
        size_t length = blank_length(rest);
        if (rest[0] == '\n') {
            length = 1;
            at_line_start = true;
            in_directive = false;
        } else if (length == 0) {
            length = token_length(rest);
            Role role = in_directive ? Role::in_directive : Role::code;
            if (at_line_start && rest[0] == '#') {
                role = Role::directive_start;
                in_directive = true;
            }
            at_line_start = false;
            tokens_.push_back({.begin = static_cast<uint32_t>(at),
                               .end = static_cast<uint32_t>(at + length),
                               .line = line,
                               .role = role});
        }
        line += static_cast<uint32_t>(std::count(rest.begin(), rest.begin() + length, '\n'));
        at += length;
    }
}

void KernelText::gather_letters() {
    bool left_out = false;
    for (size_t index = 0; index < tokens_.size(); ++index) {
        if (tokens_[index].role != Role::in_directive) {
            left_out = directive(index) == "include" || sets_line(index);
        }
        tokens_[index].letter = static_cast<uint32_t>(letters_.size());
        if (!left_out) {
            letters_ += spelling(index);
        }
    }
}

void KernelText::find_nesting() {
    Nesting now;
    // Each branch of an #if may open the same block, so each starts from the state at the #if.
    std::vector<Nesting> at_conditions;
    for (size_t index = 0; index < tokens_.size(); ++index) {
        Token& token = tokens_[index];
        const std::string_view name = directive(index);
        if (name.starts_with("if")) {
            at_conditions.push_back(now);
        } else if (name.starts_with("el") && !at_conditions.empty()) {
            now = at_conditions.back();
        } else if (name == "endif" && !at_conditions.empty()) {
            at_conditions.pop_back();
        }
        const char letter = token.role == Role::code ? text_[token.begin] : ' ';
        if (letter == '(' || (letter == '{' && (now.brackets > 0 || spelling(index - 1) == "="))) {
            ++now.brackets;
        }
        token.in_expression = now.brackets > 0;
        if (token.in_expression && (letter == ')' || letter == '}')) {
            --now.brackets;
        } else if (letter == '}' && now.blocks > 0) {
            --now.blocks;
        }
        token.depth = now.blocks;
        if (letter == '{' && !token.in_expression) {
            ++now.blocks;
        }
    }
}

void KernelText::find_functions() {
    std::optional<Function> open;
    constexpr size_t no_name = SIZE_MAX;
    size_t name = no_name;
    size_t start = 0;
    bool after_parameters = false;
    for (size_t index = 0; index < tokens_.size(); ++index) {
        const Token& token = tokens_[index];
        if (token.role != Role::code || token.depth > 0) {
            continue;
        }
        const std::string_view word = spelling(index);
        if (token.in_expression) {
            after_parameters = word == ")";
            continue;
        }
        if (is_word(word) && word != "__attribute__" && spelling(index + 1) == "(") {
            name = index;
        } else if (word == "{" && name != no_name && after_parameters) {
            size_t first = name;
            while (first > start && !is_first_on_line(first)) {
                --first;
            }
            open = Function{first, name, index};
        } else if (word == "}" || word == ";") {
            if (open && word == "}") {
                open->end = index + 1;
                functions_.push_back(*open);
            }
            open.reset();
            name = no_name;
            start = index + 1;
        }
        after_parameters = false;
    }
}

std::string_view KernelText::spelling(size_t token) const {
    if (token >= tokens_.size()) {
        return {};
    }
    return std::string_view(text_).substr(tokens_[token].begin,
                                          tokens_[token].end - tokens_[token].begin);
}

std::string_view KernelText::directive(size_t token) const {
    const bool named = tokens_[token].role == Role::directive_start && token + 1 < tokens_.size() &&
                       tokens_[token + 1].role == Role::in_directive;
    return named ? spelling(token + 1) : std::string_view();
}

bool KernelText::sets_line(size_t token) const {
    const std::string_view name = directive(token);
    return name == "line" || (!name.empty() && name[0] >= '0' && name[0] <= '9');
}

bool KernelText::is_first_on_line(size_t token) const {
    return token == 0 || tokens_[token - 1].line != tokens_[token].line;
}

size_t KernelText::start_of_indentation(size_t token) const {
    const size_t begin = tokens_[token].begin;
    const size_t before = std::string_view(text_).substr(0, begin).find_last_not_of(" \t");
    if (before == std::string_view::npos) {
        return 0;
    }
    const bool starts_line = text_[before] == '\n' && (before == 0 || text_[before - 1] != '\\');
    return starts_line ? before + 1 : begin;
}

std::string_view KernelText::letters(size_t first, size_t end) const {
    return letters().substr(letter_of(first), letter_of(end) - letter_of(first));
}

size_t KernelText::letter_of(size_t token) const {
    return token < tokens_.size() ? tokens_[token].letter : letters_.size();
}

size_t KernelText::token_from(size_t letter) const {
    return std::ranges::lower_bound(tokens_, letter, {}, &Token::letter) - tokens_.begin();
}

uint32_t KernelText::line_of_letter(size_t letter) const {
    return tokens_.at(token_from(letter + 1) - 1).line;
}

} // namespace offload::server
