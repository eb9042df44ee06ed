// Reads the file of an executable or a library that is loaded.
#pragma once

#include "server/base/span.h"
#include "server/contracts/messages.h"

namespace offload::agent::openmp {

/// Names an address in a way that the server can look up.
LocateRequest::Address address_in_file(uintptr_t address);

/// All addresses here are those in this process.
class ObjectFile {
public:
    struct Symbol {
        Span bytes;
        std::string_view name;
    };

    /// The object that holds the address. It has no symbols if its file cannot be read.
    static const ObjectFile& holding(uintptr_t address);

    ObjectFile(const std::string& path, uintptr_t bias);

    [[nodiscard]] const Symbol* function_at(uintptr_t address) const;
    [[nodiscard]] const Symbol* variable_at(uintptr_t address) const;
    /// The name of the imported function whose address is kept at `slot`, or nothing.
    [[nodiscard]] std::string_view import_at(uintptr_t slot) const;
    /// The code from `address` on, free of gdb's breakpoints. Null if the address is not in code.
    [[nodiscard]] const char* code_at(uintptr_t address) const;

private:
    std::string_view bytes_; ///< The file stays mapped for good.
    std::map<uintptr_t, Symbol> functions_;
    std::map<uintptr_t, Symbol> variables_;
    std::map<uintptr_t, std::string_view> imports_;
    std::vector<std::pair<Span, uint64_t>> code_; ///< Each section, with its offset in the file.
};

} // namespace offload::agent::openmp
