// Teaches gdb to print types, and to call methods for which the program has no code.
#pragma once

#include "gdb-plugin/gdb/gdb.h"

namespace offload::gdb {

/// `describe` gets the name of a value's type, and returns nothing to leave the value to gdb.
void add_printer(const std::string& name,
                 std::function<std::optional<std::string>(const std::string& type)> describe);

struct Method {
    bool takes_argument = true; ///< The argument is one integer.
    bool returns_bool = false;  ///< Otherwise it returns a 64-bit unsigned integer.
    std::function<uint64_t(uint64_t object_address, uint64_t argument)> call;
};

/// `find` gets the names of a class and a method, and returns its overloads.
void add_methods(
    const std::string& name,
    std::function<std::vector<Method>(const std::string& type, const std::string& method)> find);

} // namespace offload::gdb
