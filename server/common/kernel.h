#pragma once

#include "server/common/text.h"

#include <cstdint>
#include <map>

namespace offload {

enum class ParameterKind : uint8_t { value, buffer, local, image, sampler };

struct Parameter {
    std::string name;
    ParameterKind kind = ParameterKind::value;
    uint64_t size = 0;
    bool writable = true;
};

struct Kernel {
    std::string name;         ///< As the runtime knows it.
    std::string display_name; ///< As the user knows it.
    std::string file;
    uint32_t line = 0;
    std::vector<Parameter> parameters;
    std::vector<uint32_t> functions; ///< All that it can call, as indices in the function table.
    std::string unsupported;         ///< Why the executor cannot run it; empty if it can.
    uint64_t stack_bytes = 0;
    bool uses_sub_groups = false;
    bool needs_uniform_groups = true;
};

/// Describes one compiled shared object.
struct Manifest {
    std::vector<Kernel> kernels;
    uint32_t function_count = 0;
    bool has_debug_info = false;
    bool optimised = false;
    bool flushes_denormals = false;
    Strings files;    ///< The user's files that hold code.
    Strings includes; ///< The headers that were read.
};

/// Whether a source file is part of the SYCL implementation.
inline bool is_sycl_header(std::string_view file) {
    return contains(file, "/include/sycl/") || contains(file, "/include/CL/sycl/");
}

} // namespace offload
