#pragma once

#include "server/agent/opencl/runtime.h"
#include "server/contracts/launch.h"

namespace offload::agent::opencl {

/// One of a launch's blocks: an image, an allocation, or the part of a buffer that the arguments
/// cover.
struct Piece {
    Memory memory; ///< A whole buffer or an image; none for an allocation.
    size_t begin = SIZE_MAX;
    size_t end = 0;
    bool writable = false;
    std::optional<ImageShape> image;
    std::byte* host = nullptr;
    bool needs_map = true;
    bool staged = false; ///< It cannot be mapped itself, so it is copied through `staging`.
    Memory staging;
    bool mapped = false;
    std::optional<uint32_t> variable; ///< Set if it is a program-scope variable.

    // These enqueue commands that wait for `after`, unless that is null, and add their events to
    // `events`.
    void map(cl_command_queue queue, cl_event after, std::vector<Event>& events);
    /// Does nothing unless it is mapped.
    void unmap(cl_command_queue queue, cl_event after, std::vector<Event>& events);
};

} // namespace offload::agent::opencl
