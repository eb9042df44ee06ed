// Small checks and edits of SPIR-V modules, which need no SPIR-V library.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace offload::spirv {

bool has_magic(std::string_view bytes);
/// Whether the module is made of whole instructions and ends outside a function.
bool is_complete(std::string_view module);
/// Clears the marks that keep an -O0 module from being optimised.
std::string allow_optimisation(std::string module);
/// Writes the values of specialisation constants, by id, into the module.
std::string specialise(std::string module, const std::map<uint32_t, std::string>& values);

} // namespace offload::spirv
