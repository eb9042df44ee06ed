#pragma once

#include "server/agent/opencl/extensions.h"

namespace offload::agent::opencl {

/// One of the clCommand functions, which add a command to a command buffer.
struct CommandKind {
    std::string_view name;
    /// A letter for each parameter that it shares with its clEnqueue twin: `v` for a value, `m` for
    /// a memory object, `k` for a kernel, `t` for three sizes, `r` for a size in each of a launch's
    /// dimensions, `p` for a pattern whose size follows, and `c` for a colour.
    std::string_view parameters;
    size_t twin = 0; ///< The offset of that twin in the dispatch table; 0 for a barrier.
};

extern const std::array<CommandKind, 11> command_kinds;

/// The adapter's functions with and without the checks.
struct Tables {
    cl_icd_dispatch checked;
    cl_icd_dispatch plain;
};

/// The changes that clUpdateMutableCommandsKHR makes to a launch. Debian 12's headers have an older
/// layout.
struct LaunchUpdate {
    struct Setting {
        cl_uint key;
        size_t size;
        const void* value;
    };
    const void* command;
    cl_uint argument_count;
    cl_uint pointer_count;
    cl_uint exec_info_count;
    cl_uint dimensions;
    const Setting* arguments;
    const Setting* pointers;
    const Setting* exec_infos;
    std::array<const size_t*, 3> range; ///< The offset, the global size and the local size.
};

/// A command with the arguments that it had when it was recorded, which can be enqueued again and
/// again.
class RecordedCommand {
public:
    /// Throws Error if a kernel cannot be copied.
    RecordedCommand(const Tables& tables, const CommandKind& kind, std::span<const Word> arguments);
    RecordedCommand(const RecordedCommand&) = delete;
    RecordedCommand& operator=(const RecordedCommand&) = delete;
    ~RecordedCommand();

    [[nodiscard]] bool is_barrier() const { return kind_.twin == 0; }
    cl_int enqueue(cl_command_queue queue, const std::vector<cl_event>& after,
                   cl_event* event) const;
    void update(const LaunchUpdate& update);

private:
    void hold(cl_mem memory);
    void hold_arguments();

    const Tables& tables_;
    const CommandKind& kind_;
    std::vector<Word> arguments_;
    std::vector<std::vector<char>> copies_; ///< What each argument points to, if anything.
    cl_kernel kernel_ = nullptr;
    std::vector<cl_mem> held_;
};

} // namespace offload::agent::opencl
