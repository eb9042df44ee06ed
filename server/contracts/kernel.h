// What the compiler is asked to build (a Variant), and how it describes the result (a Manifest).
#pragma once

#include "server/base/text.h"
#include "server/contracts/gate.h"

#include <cstdint>
#include <map>

namespace offload {

enum class ParameterKind : uint8_t { value, buffer, local, image, sampler };

/// One number in an array's element, such as a member of a struct or a lane of a vector.
struct ElementPart {
    uint32_t offset = 0;
    Scalar number;
};

struct Parameter {
    std::string name;
    ParameterKind kind = ParameterKind::value;
    uint64_t size = 0;
    bool writable = true;
    std::string element_type; ///< What a pointer points to, if the debug info says.
    uint32_t element_bytes = 0;
    /// The element's type, if the parameter is a number or a vector of numbers.
    std::optional<Scalar> number;
    /// All the numbers in what a pointer points to. It is empty if they are not all known.
    std::vector<ElementPart> element_parts;
    /// The kernel is known to write nothing through this pointer. Only a fast copy can tell.
    bool is_only_read = false;
    /// An index in the manifest's `program_variables`. The compiler adds a buffer parameter for
    /// each of those that a kernel uses, after the parameters that the source declares.
    std::optional<uint32_t> variable;
};

/// The choice of --checks, as a set of bits. For `bounds` the executor makes the checks of
/// `memory`, and reports only a part of their findings.
enum class Checks : uint8_t { none = 0, memory = 1, races = 2, all = 3, bounds = 5 };

constexpr bool includes(Checks checks, Checks part) {
    return (static_cast<unsigned>(checks) & static_cast<unsigned>(part)) != 0;
}

/// A place in the source.
struct Place {
    std::string file; ///< Empty if there is no debug info.
    uint32_t line = 0;
    std::string function;
};

/// Asks for a device copy: one kernel with tests of its bounds, which a GPU's own driver runs.
struct DeviceTarget {
    enum class Format : uint8_t { ptx, spirv };
    Format format = Format::ptx;
    /// Ten times the GPU's compute capability, or ten times the newest SPIR-V that it takes.
    uint32_t version = 0;
    std::string kernel;
};

/// A program's kernels can be compiled several ways, and each result is called a copy. This says
/// which copy to build.
struct Variant {
    Checks checks = Checks::none;
    bool fast = false;   ///< The copy is optimised, and has no debug info.
    bool traces = false; ///< The copy records its accesses, for `gdb-offload access`.
    /// The loops that --select names. If there are none, everything is analysed.
    std::vector<Place> selections;
    bool varies = false;  ///< The copy rounds as other devices might, for `gdb-offload compare`.
    bool numeric = false; ///< A checked copy also checks its arithmetic.
    std::optional<DeviceTarget> device;
    bool vectors = false; ///< A fast copy that is checked or traced runs its work-items in packs.
};

enum class AccessKind : uint8_t { read, write, atomic };

/// A load or store that is traced.
struct TracedAccess {
    Place place;
    uint32_t column = 0;
    AccessKind kind = AccessKind::read;
    uint32_t bytes = 0;
    uint32_t grain = 1; ///< The access's addresses and size are multiples of this.
    std::optional<uint32_t> parameter;
    bool is_member = false;   ///< It accesses only one member of an array's element.
    bool is_indirect = false; ///< Its address depends on a value that was loaded from memory.
    bool in_loop = false;
};

/// A line of a kernel at which something is checked.
struct Site {
    Place place;
    uint32_t element_bytes = 0; ///< The element size of the array that the line indexes, if any.
    /// The line is in library code, and no line of the user's is known to lead to it.
    bool in_library = false;
};

/// A variable of a kernel that lives in memory.
struct Variable {
    enum class Space : uint8_t { private_memory, local, constant };
    std::string name;
    Place place;
    uint64_t size = 0;
    Space space = Space::private_memory;
    /// The variable's shadow code until it is written, or 0 if it is initialised at once.
    uint8_t unset_code = 0;
    uint32_t element_bytes = 0; ///< The element size, if the variable is an array.
    bool is_identifier = true;  ///< If not, the name is a description, such as "the result of f".
};

/// An array that is a row of another array or a member of a struct, as one access indexes it.
struct InnerArray {
    std::string member; ///< The member's name; empty for a row, or if it is not known.
    bool is_row = false;
    uint64_t length = 0;
    bool writes = false;
};

/// A test that a device copy makes before an access, or of the index in an inner array.
struct BoundsTest {
    uint32_t site = 0;
    uint64_t bytes = 0;
    bool writes = false;
    std::optional<uint32_t> inner_array;
};

/// A pointer that a device copy gets from the host, together with its bounds.
struct GivenPointer {
    uint32_t parameter = 0;
    /// Where it lies in a struct that is passed by value. It is empty for a pointer parameter.
    std::optional<uint64_t> member_offset;
};

/// An operation that --numeric checks.
struct Operation {
    enum class Check : uint8_t {
        non_finite,
        overflow,
        narrow_product,
        conversion,
        shift,
        promotion
    };
    /// The type of a number or a vector, and the offset at which a kernel passes it to the engine.
    struct Value {
        Scalar scalar;
        uint32_t lanes = 1;
        uint32_t offset = 0;
    };

    Check check = Check::non_finite;
    /// An operator such as "+", or a function's name. It is "*+" for a product and a sum in one,
    /// and empty for a cast.
    std::string name;
    std::vector<Value> values; ///< The operands, and then the result.
    bool mixes_lanes = false;  ///< Each lane of the result depends on all lanes of the operands.
};

/// A variable in global memory that outlasts a launch: one at program scope, a function's static
/// variable, or a SYCL device_global.
struct ProgramVariable {
    /// A pointer in the initial value, which leads to `target_offset` in another variable.
    struct Link {
        uint64_t offset = 0;
        uint32_t target = 0;
        int64_t target_offset = 0;
    };

    Variable declared;
    std::string symbol;    ///< Empty if the program does not export it.
    std::string host_name; ///< The name by which the host copies a device_global.
    std::string initial;   ///< The first bytes of its initial value. The rest are zeroes.
    std::vector<Link> links;
    bool may_be_written = true;  ///< Some kernel may change it.
    bool may_hold_links = false; ///< Its type has room for another variable's address.
};

struct Kernel {
    std::string name;         ///< The name that the runtime uses.
    std::string display_name; ///< The name that is shown to the user.
    std::string file;
    uint32_t line = 0;
    std::vector<Parameter> parameters;
    /// Every function that the kernel can reach, as indices in the function table.
    std::vector<uint32_t> functions;
    std::string unsupported; ///< Why the engine cannot run the kernel; empty if it can.
    uint64_t stack_bytes = 0;
    bool uses_sub_groups = false;
    bool needs_uniform_groups = true;
    uint64_t local_bytes = 0; ///< The size of the __local variables that the kernel can reach.
    /// Such a kernel's work-groups can observe each other, so the order in which they run may
    /// matter.
    bool uses_atomic_or_volatile_result = false;
    /// The kernel reaches one of the variant's selections, or there are none.
    bool selected = true;
    uint32_t required_sub_group_size = 0; ///< 0 if any size will do.

    /// How many parameters the program gives arguments for.
    [[nodiscard]] size_t declared_parameters() const {
        size_t count = 0;
        while (count < parameters.size() && !parameters[count].variable) {
            ++count;
        }
        return count;
    }
};

/// Describes a module, which is the shared object that the compiler makes from a program.
struct Manifest {
    std::vector<Kernel> kernels;
    uint32_t function_count = 0;
    bool has_debug_info = false;
    bool optimised = false;
    bool flushes_denormals = false;
    Strings files;    ///< The user's files that hold code.
    Strings includes; ///< The headers that were read.
    /// What the program built its OpenCL C with. The server fills this in.
    std::string build_options;
    // Only a checked or traced copy has these. Its code passes indices in them to the engine.
    std::vector<Site> sites;
    std::vector<Variable> variables;
    std::vector<TracedAccess> accesses;
    std::vector<Place> selected_lines;
    std::vector<InnerArray> inner_arrays;
    std::vector<Operation> operations;
    /// --numeric leaves out some operations, because the code is optimised or has no debug info.
    bool omits_operations = false;

    std::vector<ProgramVariable> program_variables;

    // Only a device copy has these. device_report.h says how it uses them.
    std::vector<BoundsTest> bounds_tests;
    std::vector<GivenPointer> given_pointers;
};

/// Whether a source file is part of the SYCL implementation.
inline bool is_sycl_header(std::string_view file) {
    return contains(file, "/include/sycl/") || contains(file, "/include/CL/sycl/");
}

inline bool is_library_header(std::string_view file) {
    return is_sycl_header(file) || contains(file, "/include/c++/");
}

} // namespace offload
