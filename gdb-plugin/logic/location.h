// Reads the parts of a breakpoint's location, as the user gave it to gdb.
#pragma once

#include "server/base/text.h"

namespace offload::plugin {

/// The file that a location such as "k.cl:12" or "-source k.cl -line 12" names; empty if none.
std::string file_in_spec(const std::string& spec);
std::optional<uint64_t> line_in_spec(const std::string& spec);

/// Whether the line of this C++ source, counted from 1, begins inside a raw string literal.
bool begins_in_raw_string(std::string_view source, uint64_t line);

} // namespace offload::plugin
