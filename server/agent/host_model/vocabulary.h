// The engine's words for memory and commands, which the host model and the adapters use too.
#pragma once

#include "server/engine/memory/memory_state.h"

namespace offload::agent {

using engine::Bindings;
using engine::Buffer;
using engine::BufferPointer;
using engine::Command;
using engine::CommandPointer;
using engine::Conflict;
using engine::Storage;

using Commands = std::vector<CommandPointer>;

/// One of an API's objects, such as a queue, an event, a buffer or a context.
using Handle = const void*;

struct HostModel;

/// One side of a copy or a fill, or what a mapping covers.
struct Operand {
    BufferPointer buffer;    ///< Null for the program's own memory.
    std::vector<Span> spans; ///< Offsets in the buffer, or else addresses.
};

} // namespace offload::agent
