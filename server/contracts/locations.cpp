#include "server/contracts/locations.h"

#include "server/base/process.h"

#include <algorithm>
#include <array>
#include <dlfcn.h>
#include <link.h>

namespace offload {

namespace {

Path own_directory() {
    Dl_info info{};
    link_map* map = nullptr;
    dladdr1(reinterpret_cast<void*>(&own_directory), &info, reinterpret_cast<void**>(&map),
            RTLD_DL_LINKMAP);
    const bool in_library = map != nullptr && *map->l_name != '\0';
    return std::filesystem::canonical(in_library ? map->l_name : "/proc/self/exe").parent_path();
}

Path install_prefix() {
    const Path directory = own_directory();
    return directory.filename() == "bin" ? directory.parent_path()
                                         : directory.parent_path().parent_path();
}

Path user_cache() {
    const Path chosen = environment_value("XDG_CACHE_HOME").value_or("");
    return chosen.is_absolute()
               ? chosen
               : Path(environment_value("HOME").value_or("/nonexistent")) / ".cache";
}

bool name_starts_with_any(std::string_view path, std::initializer_list<std::string_view> starts) {
    path.remove_prefix(path.rfind('/') + 1);
    return std::ranges::any_of(starts,
                               [&](std::string_view start) { return path.starts_with(start); });
}

} // namespace

bool is_runtime_library(std::string_view path) {
    // The names that end in a hyphen match the copies in Python packages, which add a hash.
    return is_sycl_library(path) ||
           name_starts_with_any(
               path, {"libgdb-offload", "libOpenCL.", "libOpenCL-", "libomp.", "libomp-",
                      "libomp5.", "libomptarget.", "libgomp.", "libgomp-", "libffi.", "libffi-",
                      "libze_loader.", "libze_loader-", "libze_tracing_layer.",
                      "libze_validation_layer.", "libze_intel_gpu.", "libze_intel_gpu_legacy1."});
}

bool is_sycl_library(std::string_view path) {
    return name_starts_with_any(path, {"libsycl.", "libsycl-preview.", "libsycl-jit.",
                                       "libur_loader.", "libur_adapter_", "libpi_opencl.",
                                       "libpi_level_zero.", "libpi_unified_runtime.", "libumf."});
}

bool is_opencl_header(std::string_view file) {
    return contains(file, "/CL/sycl/") || contains(file, "/include/CL/Utils/") ||
           std::ranges::any_of(std::array{"CL/opencl.hpp", "CL/cl2.hpp", "CL/cl.hpp",
                                          "CL/cl_half.h", "CL/sycl.hpp"},
                               [&](const char* header) { return path_ends_with(file, header); });
}

bool is_saved_source(std::string_view file) {
    const std::string folder = std::string("/") + saved_source::folder + "/";
    for (size_t at = file.find(folder); at != std::string_view::npos;
         at = file.find(folder, at + 1)) {
        const std::string_view rest = file.substr(at + folder.size());
        if (rest.find_first_not_of("0123456789abcdef") == saved_source::hash_length &&
            rest[saved_source::hash_length] == '/') {
            return true;
        }
    }
    return false;
}

Path helper_path(const std::string& name) {
    return install_prefix() / "lib" / "gdb-offload" / name;
}

Path command_path() {
    return install_prefix() / "bin" / "gdb-offload";
}

std::string with_agent_layer(const std::string& layers) {
    Strings all = split(layers, ":");
    std::erase_if(all,
                  [](const std::string& layer) { return path_ends_with(layer, agent_library); });
    all.push_back(helper_path(agent_library));
    return join(all, ":");
}

Path cache_directory() {
    const std::string chosen = environment_value("GDB_OFFLOAD_CACHE").value_or("");
    return chosen.empty() ? user_cache() / "gdb-offload" : std::filesystem::absolute(chosen);
}

std::vector<Path> sycl_prefixes() {
    std::vector<Path> prefixes;
    for (const char* name : {"SYCL_PREFIX", "CMPLR_ROOT", "CONDA_PREFIX"}) {
        if (const auto value = environment_value(name); value && !value->empty()) {
            prefixes.emplace_back(*value);
        }
    }
    prefixes.push_back(user_cache() / "gdb-offload-tools" / "sycl");
    return prefixes;
}

std::optional<Path> find_llvm_spirv() {
    constexpr const char* name = "llvm-spirv-19";
    if (const auto chosen = environment_value("GDB_OFFLOAD_LLVM_SPIRV")) {
        return find_program(*chosen);
    }
    std::vector<Path> candidates;
    for (const Path& prefix : sycl_prefixes()) {
        candidates.push_back(prefix / "bin" / name);
    }
    candidates.push_back(user_cache() / "gdb-offload-tools" / "llvm-spirv" / "bin" / name);
    // The build leaves a link to the copy that it found, so that a run with another home directory
    // finds it too.
    candidates.push_back(helper_path(name));
    for (const Path& candidate : candidates) {
        if (is_executable(candidate)) {
            return candidate;
        }
    }
    return find_program(name);
}

} // namespace offload
