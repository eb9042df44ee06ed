// What a compiled kernel module and the engine expect of each other.
#pragma once

#include <cstdint>

namespace offload {

/// A module exports an entry function for each kernel that can run. Its name is this prefix
/// followed by the kernel's index.
constexpr const char* entry_prefix = "gdb_offload_entry_";
using KernelEntry = void (*)(const void* const* arguments, void* frames);
/// An optimised copy may also export a group entry for a kernel, named with this prefix. It runs a
/// whole work-group in one loop. The group's first work-item must be the current one when it is
/// called.
constexpr const char* group_entry_prefix = "gdb_offload_group_";
/// A kernel that has a group entry and barriers also exports a frame size. Each call of the entry
/// then runs every work-item as far as its next barrier. A work-item keeps its state in a frame of
/// that size in `frames`, and the frame begins with a Pause.
constexpr const char* frame_size_prefix = "gdb_offload_frame_size_";
constexpr uint64_t frame_alignment = 128;
/// This table holds the addresses of the module's functions, and then the end of its code.
constexpr const char* function_table = "gdb_offload_functions";
/// In a traced copy, this table holds the addresses of the manifest's variables.
constexpr const char* variable_table = "gdb_offload_variables";

/// Where a work-item stopped when its group entry returned.
struct Pause {
    static constexpr uint32_t not_started = 0;
    static constexpr uint32_t finished = UINT32_MAX;

    uint32_t point; ///< The point in the kernel at which the work-item resumes.
    // These are copied from CheckState at the barrier.
    uint32_t site;
    uint32_t meeting;
    uint32_t fence;
    uint32_t
        arrived; ///< Only a vector copy sets this. It uses the frame of each pack's first item.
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
    broadcast_first,
    rotate,
};

enum class Combiner : uint32_t { add, multiply, min, max, bit_and, bit_or, bit_xor };
enum class Arithmetic : uint32_t { signed_integer, unsigned_integer, floating };

/// Tells the service gdb_offload_collective which barrier or group function a kernel has called.
struct CollectiveCall {
    Scope scope;
    Collective operation;
    Combiner combiner;
    Arithmetic arithmetic;
    uint32_t element_bytes;
    uint32_t bytes;
    /// Intel's shuffles up and down take a second value, for lanes past the sub-group's edge.
    uint32_t has_spare;
    /// It may be called in divergent code, and concerns only the lanes that arrive together.
    uint32_t among_active;
    /// It works in clusters of neighbouring lanes. The operand's last part is their size.
    uint32_t is_clustered;
};

enum class ImageQuery : uint32_t { width, height, depth, layers, channel_type, channel_order };

/// Passed to gdb_offload_body_ends in place of a kernel's index, by a body that belongs to
/// whichever kernel called it.
constexpr uint32_t any_kernel = UINT32_MAX;

/// One argument of gdb_offload_printf.
struct PrintArgument {
    const void* data;
    uint32_t element_bytes;
    uint32_t elements;
};

} // namespace offload
