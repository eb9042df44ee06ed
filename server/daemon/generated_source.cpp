#include "server/daemon/generated_source.h"

#include "server/base/text.h"
#include "server/daemon/kernel_text.h"

#include <algorithm>
#include <map>

namespace offload::server {

namespace {

bool is_code(const KernelText& code, size_t token) {
    return code.tokens()[token].role == KernelText::Token::Role::code;
}

/// Whether the token is this punctuation, and is part of no expression or directive.
bool is_structure(const KernelText& code, size_t token, std::string_view mark) {
    return code.spelling(token) == mark && is_code(code, token) &&
           !code.tokens()[token].in_expression;
}

/// For each line, the number of statements that end on it. Where a function's body starts, every
/// semicolon counts, so that a loop there is broken up too.
std::map<uint32_t, size_t> count_statements(const KernelText& code) {
    std::map<uint32_t, size_t> counts;
    for (const KernelText::Function& function : code.functions()) {
        counts[code.tokens()[function.body].line] = 0;
    }
    const std::map<uint32_t, size_t> openings = counts;
    auto function = code.functions().begin();
    for (size_t index = 0; index < code.tokens().size(); ++index) {
        while (function != code.functions().end() && function->end <= index) {
            ++function;
        }
        if (code.spelling(index) != ";" || !is_code(code, index)) {
            continue;
        }
        const uint32_t line = code.tokens()[index].line;
        const bool in_body = function != code.functions().end() && function->body < index;
        if (openings.contains(line) ||
            (in_body && is_structure(code, index, ";") && code.spelling(index - 1) != "break")) {
            ++counts[line];
        }
    }
    return counts;
}

bool starts_statement(const KernelText& code, size_t token) {
    return is_structure(code, token - 1, ";") || is_structure(code, token - 1, "{") ||
           is_structure(code, token, "}") ||
           (is_structure(code, token - 1, "}") && code.spelling(token) != ";");
}

/// Whether the token can come just before a kernel's name. That is `void`, or the end of an
/// attribute that follows it.
bool is_return_type(std::string_view token) {
    return token == "void" || token == ")";
}

} // namespace

std::string make_readable(const std::string& text) {
    constexpr size_t max_indents = 20;
    const KernelText code(text);
    const std::map<uint32_t, size_t> statements = count_statements(code);
    const bool is_flat = !contains(text, "\n ") && !contains(text, "\n\t");
    std::string result;
    size_t copied = 0;
    for (size_t index = 0; index < code.tokens().size(); ++index) {
        const KernelText::Token& token = code.tokens()[index];
        const auto count = statements.find(token.line);
        const bool crowded = count != statements.end() && count->second > 1;
        if (!is_code(code, index) || !(crowded || is_flat)) {
            continue;
        }
        const size_t start = code.start_of_indentation(index);
        if (code.is_first_on_line(index)) {
            if (start > 0 && (text[start - 1] != '\n' || (start > 1 && text[start - 2] == '\\'))) {
                continue;
            }
            result.append(text, copied, start - copied);
        } else if (crowded && starts_statement(code, index)) {
            result.append(text, copied, token.begin - copied);
            result.erase(result.find_last_not_of(" \t") + 1).append("\n");
        } else {
            continue;
        }
        result.append(4 * std::min<size_t>(token.depth, max_indents), ' ');
        copied = token.begin;
    }
    result.append(text, copied);
    result.erase(result.find_last_not_of(" \t") + 1);
    return result.empty() || result.ends_with('\n') ? result : result + "\n";
}

std::string generated_name(const std::string& text) {
    const KernelText code(text);
    bool in_kernel = false;
    for (size_t at = 0; at < code.tokens().size(); ++at) {
        const std::string_view token = code.spelling(at);
        if (token == "kernel" || token == "__kernel" || token == "KERNEL") {
            in_kernel = true;
        } else if (token == ";" || token == "{" || token == "#") {
            in_kernel = false;
        } else if (in_kernel && code.spelling(at + 1) == "(" && token != "__attribute__" &&
                   is_word(token) && is_return_type(code.spelling(at - 1))) {
            return std::string(token.substr(0, 100)) + ".cl";
        }
    }
    return "generated.cl";
}

} // namespace offload::server
