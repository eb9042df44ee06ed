#pragma once

#include <string>
#include <string_view>

namespace offload::compiler {

/// The mangled name of an overloaded built-in, taken apart.
struct BuiltinName {
    explicit BuiltinName(std::string_view symbol);

    /// Whether the first parameter is an unsigned integer, a vector of them or a pointer to either.
    [[nodiscard]] bool is_unsigned() const;

    std::string base;       ///< Such as "atomic_add"; the whole symbol if it is not mangled.
    std::string parameters; ///< Still mangled.
};

/// A signature that is equal for overloads that differ only in address spaces and qualifiers, which
/// x86 ignores.
std::string signature_without_qualifiers(std::string_view symbol);

/// Removes `prefix` from `text` if it is there.
bool take_prefix(std::string_view& text, std::string_view prefix);

} // namespace offload::compiler
