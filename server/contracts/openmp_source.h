// Reads OpenMP's directives from the source, for what the compilers do not tell their runtimes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace offload {

/// Joins a line of `source` with its continuation lines, in lower case and without spaces.
std::string directive_at(std::string_view source, uint64_t line);

} // namespace offload
