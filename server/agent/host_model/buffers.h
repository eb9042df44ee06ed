// Follows the buffers and images that the program knows by a handle.
#pragma once

#include "server/agent/host_model/vocabulary.h"

namespace offload::agent {

/// A buffer that the calling line of the program is creating. It has no storage yet.
BufferPointer new_buffer(Buffer::Kind kind, Handle context, uint64_t size);

/// What the runtime says about a new buffer's memory.
struct BufferOrigin {
    Handle parent = nullptr; ///< The buffer whose memory it shares.
    uint64_t offset = 0;     ///< Where it begins in the parent.
    bool is_written = false; ///< It starts with the program's data.
    bool on_cpu = false;
};
void add_buffer(Handle handle, const BufferPointer& buffer, const BufferOrigin& origin);
/// Drops the record of a released buffer whose handle the runtime has used again.
void note_new_object(Handle handle);

/// Null for an object that the model did not see being made.
BufferPointer find_buffer(Handle handle);
/// Whether the runtime still knows a buffer that the program has released.
bool is_held_back(Handle handle);
std::vector<BufferPointer> live_buffers(const HostModel& model);

void retain_buffer(Handle handle);
/// The program wants to hear when the buffer is destroyed, so its release must not be put off.
void note_destruction_callback(Handle handle);
/// Returns true if it has put the release off, and will call `real` later. If not, the caller must.
bool release_buffer(Handle handle, const std::function<void()>& real);

} // namespace offload::agent
