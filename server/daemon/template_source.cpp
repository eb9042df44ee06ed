#include "server/daemon/template_source.h"

#include "server/base/text.h"

#include <map>

namespace offload::server {

namespace {

struct CodeLine {
    uint32_t number = 0;
    std::string_view letters;
    /// What comes before the line's first placeholder, if it has one.
    std::optional<std::string_view> fixed_start;
};

bool touches_next(const KernelText& text, size_t token) {
    return token < text.tokens().size() - 1 &&
           text.tokens()[token].end == text.tokens()[token + 1].begin;
}

/// Recognises $name, @name, %d, %(name)s and {name}, and the doubled brace of Python's formats.
bool starts_placeholder(const KernelText& text, size_t token) {
    const std::string_view mark = text.spelling(token);
    const std::string_view next = touches_next(text, token) ? text.spelling(token + 1) : "";
    if (mark == "%") {
        // A remainder has blanks on both sides, or on neither.
        const std::string_view before =
            touches_next(text, token - 1) ? text.spelling(token - 1) : "";
        return !next.empty() && next != "=" && !is_word(before) && before != ")" && before != "]";
    }
    return mark == "$" || mark == "@" || ((mark == "{" || mark == "}") && next == mark) ||
           (mark == "{" && is_word(next) && next[0] > '9' && text.spelling(token + 2) == "}");
}

std::vector<CodeLine> code_lines(const KernelText& text, size_t first, size_t end) {
    std::vector<CodeLine> lines;
    for (size_t token = first; token < end;) {
        const size_t start = token;
        CodeLine line{text.tokens()[start].line};
        for (; token < end && text.tokens()[token].line == line.number; ++token) {
            if (!line.fixed_start && starts_placeholder(text, token)) {
                line.fixed_start = text.letters(start, token);
            }
        }
        line.letters = text.letters(start, token);
        lines.push_back(line);
    }
    return lines;
}

bool could_give(const CodeLine& pattern, const CodeLine& line) {
    return pattern.letters == line.letters ||
           (pattern.fixed_start && line.letters.starts_with(*pattern.fixed_start));
}

} // namespace

void place_template(Placement& placement, const Path& path, const KernelText& file) {
    const KernelText& code = placement.code();
    const std::vector<CodeLine> patterns = code_lines(file, 0, file.tokens().size());
    for (const KernelText::Function& function : code.functions()) {
        const std::vector<CodeLine> lines = code_lines(code, function.first, function.end);
        const auto found = std::ranges::search(patterns, lines, could_give);
        std::map<uint32_t, uint32_t> numbers;
        size_t fixed_letters = 0;
        bool is_filled_in = false;
        for (size_t index = 0; index < found.size(); ++index) {
            const CodeLine& pattern = found[static_cast<ptrdiff_t>(index)];
            numbers[lines[index].number] = pattern.number;
            fixed_letters += pattern.fixed_start.value_or(pattern.letters).size();
            is_filled_in |= pattern.letters != lines[index].letters;
        }
        // Lines that start with a placeholder would fit any function.
        if (is_filled_in &&
            4 * fixed_letters >= code.letters(function.first, function.end).size()) {
            placement.place(function.first, function.end, path,
                            [&](size_t token) { return numbers.at(code.tokens()[token].line); });
        }
    }
}

} // namespace offload::server
