// Lets a launch in the engine have the device to itself.
//
// Touching shared USM makes the driver move the whole allocation to the host. That would lose what
// a command on the GPU is writing to another part of it at the time.
#pragma once

#include "server/agent/opencl/runtime.h"

#include <mutex>
#include <shared_mutex>

namespace offload::agent::opencl {

using SoleTurn = std::unique_lock<std::shared_mutex>;

/// Waits for all the context's commands, and keeps launches and USM copies back while it is held.
/// The thread must be one that may block.
SoleTurn take_sole_turn(cl_context context);
/// Hold this while a launch or a USM copy is given to the vendor.
std::shared_lock<std::shared_mutex> take_shared_turn();

/// Records a new queue, and returns it. Extension functions that make queues must call this.
cl_command_queue note_queue(cl_command_queue queue);

} // namespace offload::agent::opencl
