#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace offload::server {

/// OpenCL C text, split into tokens and functions. Macros are not expanded, and any text is
/// accepted.
class KernelText {
public:
    struct Token {
        enum class Role : uint8_t { code, directive_start, in_directive };
        uint32_t begin = 0;
        uint32_t end = 0;
        uint32_t line = 0;
        uint32_t letter = 0; ///< Where the token is in `letters()`.
        uint16_t depth = 0; ///< How many blocks are around it. A block's own braces are outside it.
        Role role = Role::code;
        bool in_expression = false; ///< It is within parentheses or an initialiser.
    };
    /// A function's definition, as indices of tokens.
    struct Function {
        size_t first = 0; ///< The first token on the line of its name.
        size_t name = 0;
        size_t body = 0; ///< The opening brace.
        size_t end = 0;  ///< Just after the closing brace.
    };

    explicit KernelText(std::string text);

    [[nodiscard]] const std::string& text() const { return text_; }
    [[nodiscard]] const std::vector<Token>& tokens() const { return tokens_; }
    [[nodiscard]] const std::vector<Function>& functions() const { return functions_; }
    /// Empty for an index that is out of range.
    [[nodiscard]] std::string_view spelling(size_t token) const;
    /// The word after the # that is at `token`; empty if no directive starts there.
    [[nodiscard]] std::string_view directive(size_t token) const;
    /// Whether the token starts `#line 5`, or the `# 5` that a preprocessor writes.
    [[nodiscard]] bool sets_line(size_t token) const;
    [[nodiscard]] bool is_first_on_line(size_t token) const;
    /// Where the token's line starts, if there are only blanks from there on. Otherwise it is where
    /// the token starts.
    [[nodiscard]] size_t start_of_indentation(size_t token) const;

    /// The text without what programs strip from it: white space, comments, #include and #line.
    [[nodiscard]] std::string_view letters() const { return letters_; }
    [[nodiscard]] std::string_view letters(size_t first, size_t end) const;
    /// Where the token is in `letters()`. The index after the last token gives their end.
    [[nodiscard]] size_t letter_of(size_t token) const;
    /// The first token that starts at or after this place in `letters()`.
    [[nodiscard]] size_t token_from(size_t letter) const;
    [[nodiscard]] uint32_t line_of_letter(size_t letter) const;

private:
    void find_tokens();
    void gather_letters();
    void find_nesting();
    void find_functions();

    std::string text_;
    std::vector<Token> tokens_;
    std::vector<Function> functions_;
    std::string letters_;
};

bool is_word(std::string_view token);

} // namespace offload::server
