// Small checks and edits of SPIR-V modules, which need no SPIR-V library.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace offload::spirv {

bool has_magic(std::string_view bytes);
/// Whether the module is made of whole instructions and ends outside a function.
bool is_complete(std::string_view module);
/// Clears the marks that keep an -O0 module from being optimised.
std::string allow_optimisation(std::string module);
/// Writes the values of specialisation constants, by id, into the module.
std::string specialise(std::string module, const std::map<uint32_t, std::string>& values);
/// How many bytes each specialisation constant takes, by its id.
std::map<uint32_t, size_t> constant_sizes(std::string_view module);

/// The names that a module takes from other modules, and those that it gives them.
struct Linkage {
    std::set<std::string> imports;
    std::set<std::string> exports;
};
/// Imports that may be the device's built-ins are left out, which includes all mangled names.
Linkage linkage_of(std::string_view module);

/// The names by which the host knows SYCL's device_globals, by their names in the module.
std::map<std::string, std::string> host_names(std::string_view module);

struct EntryPoint {
    std::string name;
    uint32_t parameters = 0;
    std::array<uint32_t, 3> required_group_size{}; ///< Zeroes if any size will do.
    uint32_t required_sub_group_size = 0;
};
std::vector<EntryPoint> entry_points(std::string_view module);

} // namespace offload::spirv
