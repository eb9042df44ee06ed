// Teaches gdb to print types, and to call methods and functions for which the program has no code.
#pragma once

#include "gdb-plugin/gdb/values.h"

namespace offload::gdb {

/// gdb prints this as "heading = {element, ...}", and leaves out a part that is empty.
struct Printed {
    std::string heading;
    uint64_t count = 0;
    std::function<Value(uint64_t index)> element;
};

using Arguments = std::vector<Value>;

struct Method {
    std::vector<ValueType> parameters;
    /// gdb asks for this before it has a real object, as for the right side of `&&`.
    std::function<ValueType(const Arguments&)> result;
    std::function<Value(const Value& object, const Arguments&)> call;
};

/// Adds these to the selected inferior's program, unless it has them. They come before the printers
/// and methods of libraries' own scripts. Both are asked only about the classes whose names start
/// with one of `prefixes`. `print` returns nothing to leave a value to gdb, and `find` returns a
/// method's overloads.
void add_classes(const Strings& prefixes, std::function<std::optional<Printed>(const Value&)> print,
                 std::function<std::vector<Method>(const ValueType&, const std::string&)> find);

/// Adds a convenience function that takes any arguments.
void add_variadic_function(const std::string& name, const std::string& help,
                           std::function<Value(const Arguments&)> call);

/// As in "13" for gdb 13.1.
uint64_t major_version();
/// A setting whose value is a word. It is "auto" for a switch that gdb decides itself.
std::string setting(const std::string& name);

} // namespace offload::gdb
