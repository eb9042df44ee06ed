#include "server/compiler/ir/builtin_name.h"

#include "server/base/text.h"

#include <llvm/Demangle/Demangle.h>

namespace offload::compiler {

namespace {

size_t take_number(std::string_view& text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    return parse_number(digits).value_or(0);
}

std::string_view take_name(std::string_view& text) {
    const size_t length = take_number(text);
    const std::string_view name = text.substr(0, length);
    text.remove_prefix(name.size());
    return name;
}

} // namespace

bool take_prefix(std::string_view& text, std::string_view prefix) {
    const bool present = text.starts_with(prefix);
    text.remove_prefix(present ? prefix.size() : 0);
    return present;
}

BuiltinName::BuiltinName(std::string_view symbol) : base(symbol) {
    if (take_prefix(symbol, "_Z")) {
        base = take_name(symbol);
        parameters = symbol;
    }
}

bool BuiltinName::is_unsigned() const {
    std::string_view rest = parameters;
    while (true) {
        if (take_prefix(rest, "U")) {
            take_name(rest);
        } else if (take_prefix(rest, "Dv")) {
            take_number(rest);
            take_prefix(rest, "_");
        } else if (!take_prefix(rest, "P") && !take_prefix(rest, "V") && !take_prefix(rest, "K")) {
            return !rest.empty() && contains("bhtjm", rest.substr(0, 1));
        }
    }
}

std::string signature_without_qualifiers(std::string_view symbol) {
    std::string signature = llvm::demangle(symbol);
    for (const char* qualifier : {" AS1", " AS2", " AS3", " AS4", " const", " volatile"}) {
        signature = replace_all(std::move(signature), qualifier, "");
    }
    return signature;
}

} // namespace offload::compiler
