#pragma once

#include "server/base/text.h"
#include "server/contracts/gate.h"

#include <cstdint>
#include <map>

namespace offload {

enum class ParameterKind : uint8_t { value, buffer, local, image, sampler };

struct Parameter {
    std::string name;
    ParameterKind kind = ParameterKind::value;
    uint64_t size = 0;
    bool writable = true;
    std::string element_type; ///< What a pointer points to, if the debug info says.
    uint32_t element_bytes = 0;
    std::optional<Scalar> number; ///< If it is a number or a vector of them.
};

enum class Checks : uint8_t { none = 0, memory = 1, races = 2, all = 3 };

constexpr bool includes(Checks checks, Checks part) {
    return (static_cast<unsigned>(checks) & static_cast<unsigned>(part)) != 0;
}

struct Place {
    std::string file; ///< Empty if there is no debug info.
    uint32_t line = 0;
    std::string function;
};

/// Which copy of a program's kernels to build.
struct Variant {
    Checks checks = Checks::none;
    bool fast = false;   ///< Optimised, and without debug info.
    bool traces = false; ///< It leaves a trace of its accesses.
    std::vector<Place> selections;
};

enum class AccessKind : uint8_t { read, write, atomic };

/// A load or store that is traced.
struct TracedAccess {
    Place place;
    uint32_t column = 0;
    AccessKind kind = AccessKind::read;
    uint32_t bytes = 0;
    uint32_t grain = 1; ///< Its addresses and its size are multiples of this.
    std::optional<uint32_t> parameter;
    bool is_member = false;   ///< It takes part of an array's element.
    bool is_indirect = false; ///< Its address comes from memory.
    bool in_loop = false;
};

/// A line of a kernel at which something is checked.
struct Site {
    Place place;
    uint32_t element_bytes = 0; ///< Of the array that it indexes, if any.
    bool in_library = false;    ///< No code of the user's leads to it.
};

/// A variable of a kernel that lives in memory.
struct Variable {
    enum class Space : uint8_t { private_memory, local, constant };
    std::string name;
    Place place;
    uint64_t size = 0;
    Space space = Space::private_memory;
    uint8_t unset_code = 0;     ///< Its shadow until it is written; 0 if it is written at once.
    uint32_t element_bytes = 0; ///< If it is an array.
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
    uint64_t local_bytes = 0; ///< Of the __local variables that it can reach.
    /// If so, its work-groups can learn of each other, and their order may matter.
    bool uses_atomic_or_volatile_result = false;
    bool selected = true; ///< It reaches one of the variant's selections, if there are any.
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
    // In a checked or traced copy, which passes their indices to the agent.
    std::vector<Site> sites;
    std::vector<Variable> variables;
    std::vector<TracedAccess> accesses;
    std::vector<Place> selected_lines;
};

/// Whether a source file is part of the SYCL implementation.
inline bool is_sycl_header(std::string_view file) {
    return contains(file, "/include/sycl/") || contains(file, "/include/CL/sycl/");
}

inline bool is_library_header(std::string_view file) {
    return is_sycl_header(file) || contains(file, "/include/c++/");
}

} // namespace offload
