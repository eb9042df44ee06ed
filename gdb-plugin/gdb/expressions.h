// Values and types in the selected frame.
#pragma once

#include "gdb-plugin/gdb/gdb.h"
#include "server/contracts/gate.h"

namespace offload::gdb {

struct Type {
    std::string name; ///< Without typedefs.
    uint64_t size = 0;
    std::optional<Scalar> scalar; ///< Set if the type is a number.
    /// Set if the type is a number, or an array or vector of numbers: the type of one number.
    std::optional<Scalar> element;
    bool is_pointer = false;
    bool is_reference = false;
};

struct Inspected {
    Type type;
    std::optional<uint64_t> address;
    uint64_t bits = 0; ///< A number's or pointer's value, encoded as in a gate.
};

/// Returns nothing if gdb cannot evaluate the expression.
std::optional<Inspected> inspect(const std::string& expression);
/// Formats the value as `print` does. Throws Error if gdb cannot evaluate it.
std::string format_value(const std::string& expression);
bool is_variable(const std::string& name);
void write_register(const std::string& name, uint64_t value);
void select_level(int level);

} // namespace offload::gdb
