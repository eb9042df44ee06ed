// Remembers which commands have written each buffer and allocation, so that `offload origin` can
// look back past the start of a launch. It does nothing unless gdb is attached.
#pragma once

#include "server/engine/context/run.h"

namespace offload::agent::writers {

/// Some bytes of a buffer, or, if `buffer` is null, the bytes at the address `offset`.
struct Bytes {
    const void* buffer = nullptr;
    uint64_t offset = 0;
    uint64_t size = 0;

    static Bytes at(const void* address, uint64_t size) {
        return {nullptr, reinterpret_cast<uintptr_t>(address), size};
    }
};

/// Whether a command writes each of its bytes, or only may.
enum class Reach : uint8_t { all, some };

void note_buffer(const void* buffer, bool kernels_can_write);
void note_sub_buffer(const void* buffer, const void* parent, uint64_t offset, uint64_t size);
void note_allocation(const void* base, uint64_t size, bool host_can_write);
void note_free(const void* base);
/// `call` must last as long as the process.
void note_transfer(const char* call, const Bytes& bytes, Reach reach = Reach::all);
void note_launch(uint64_t number, const engine::LoadedKernel& kernel, const LaunchRecord& record);

/// Answers for a launch, which is running with these contents, what wrote an address before it.
using Finder = std::function<void(const Launch&, engine::Contents, uint64_t, EarlierWriters&)>;
/// The finder for the launch that this thread has noted last. It is empty without gdb.
Finder finder_for_last_launch();

} // namespace offload::agent::writers
