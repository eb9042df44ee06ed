// Values and types in the selected frame.
#pragma once

#include "gdb-plugin/gdb/gdb.h"
#include "server/contracts/gate.h"

namespace offload::gdb {

struct Type {
    std::string name; ///< Without typedefs.
    uint64_t size = 0;
    std::optional<Scalar> scalar; ///< If it is a number.
    /// The number that it is made of, if it is one, or an array or a vector of them.
    std::optional<Scalar> element;
    bool is_pointer = false;
    bool is_reference = false;
};

struct Inspected {
    Type type;
    std::optional<uint64_t> address;
    uint64_t bits = 0; ///< As a gate holds it, if it is a number or a pointer.
};

/// Nothing if the expression means nothing here.
std::optional<Inspected> inspect(const std::string& expression);
/// As `print` shows it. Throws Error.
std::string format_value(const std::string& expression);
/// Looks from the code at `address`.
std::optional<Type> find_type(const std::string& name, uint64_t address);
bool is_variable(const std::string& name);
void write_register(const std::string& name, uint64_t value);
void select_level(int level);

} // namespace offload::gdb
