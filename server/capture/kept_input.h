// How the agent hands a running launch's input to the plugin. It does so at every launch under gdb,
// so this is a plain copy of memory. Only one build of gdb-offload ever reads and writes it.
#pragma once

#include "server/capture/file.h"

namespace offload::capture {

/// Writes the calling thread's launch from the start of the file. Of `input`, it uses only the
/// marks. Throws Error.
void keep_input(int file, const Capture& outline, std::span<std::byte* const> contents,
                const std::vector<BlockInput>& input);
/// Writes why there is no input. Returns whether it could.
bool keep_excuse(int file, const std::string& excuse);

struct KeptInput {
    int thread = 0;
    std::string excuse; ///< If it is not empty, there is nothing else.
    /// It has the launch's number, range, blocks and arguments, but no names.
    Capture outline;
    std::vector<BlockInput> input; ///< These read the file.
};

/// Throws Error.
KeptInput read_kept_input(int file);

} // namespace offload::capture
