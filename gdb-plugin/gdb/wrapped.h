// Turns gdb's Python values and types into ours. Only files in this folder may include this header.
#pragma once

#include "gdb-plugin/gdb/python.h"
#include "gdb-plugin/gdb/values.h"

namespace offload::gdb {

struct Wrapped {
    py::object object;
};

ValueType wrap_type(const py::handle& type);
Value wrap_value(const py::handle& value);

} // namespace offload::gdb
