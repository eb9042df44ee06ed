// What a compiled kernel module and the executor expect of each other.
#pragma once

#include <cstdint>

namespace offload {

/// A module exports one entry for each kernel that can run: this prefix and the kernel's index.
constexpr const char* entry_prefix = "gdb_offload_entry_";
using KernelEntry = void (*)(const void* const* arguments, void* frames);
/// A fast copy also has this for each kernel whose work-items never wait for each other. It runs
/// a whole work-group, whose first work-item must be the current one.
constexpr const char* group_entry_prefix = "gdb_offload_group_";
/// If it also exports this number, each work-item runs only as far as its next barrier,
/// and keeps its state in so many bytes of `frames`, which begin with a Pause.
constexpr const char* frame_size_prefix = "gdb_offload_frame_size_";
constexpr uint64_t frame_alignment = 128;
/// A module exports the addresses of its functions, then the end of its code.
constexpr const char* function_table = "gdb_offload_functions";
/// A traced copy exports the addresses of the manifest's variables.
constexpr const char* variable_table = "gdb_offload_variables";

struct Pause {
    static constexpr uint32_t not_started = 0;
    static constexpr uint32_t finished = UINT32_MAX;

    uint32_t point; ///< Where it goes on.
    // As CheckState had them at the barrier.
    uint32_t site;
    uint32_t meeting;
    uint32_t fence;
};

enum class Scope : uint32_t { work_group, sub_group };

enum class Collective : uint32_t {
    barrier,
    reduce,
    inclusive_scan,
    exclusive_scan,
    broadcast,
    shuffle,
    shuffle_xor,
    shuffle_up,
    shuffle_down,
};

enum class Combiner : uint32_t { add, multiply, min, max, bit_and, bit_or, bit_xor };
enum class Arithmetic : uint32_t { signed_integer, unsigned_integer, floating };

/// Describes a built-in to gdb_offload_collective.
struct CollectiveCall {
    Scope scope;
    Collective operation;
    Combiner combiner;
    Arithmetic arithmetic;
    uint32_t element_bytes;
    uint32_t bytes;
    /// Intel's shuffles up and down take a second value, for lanes past the sub-group's edge.
    uint32_t has_spare;
};

enum class ImageQuery : uint32_t { width, height, depth, layers, channel_type, channel_order };

/// Given to gdb_offload_body_ends by code that is the body of whichever kernel reaches it.
constexpr uint32_t any_kernel = UINT32_MAX;

/// One argument of gdb_offload_printf.
struct PrintArgument {
    const void* data;
    uint32_t element_bytes;
    uint32_t elements;
};

} // namespace offload
