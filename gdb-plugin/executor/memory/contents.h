#pragma once

#include "gdb-plugin/executor/memory/buffer.h"

namespace offload::plugin {

/// The arguments of `offload buffer`.
struct BufferRequest {
    static constexpr const char* usage =
        "Usage: offload buffer NAME[FIRST:END] [as TYPE] [save FILE.png|FILE.npy] [width N]";

    /// Throws Error with the usage if the text is not valid.
    explicit BufferRequest(const std::string& text);

    std::string name;
    std::optional<std::pair<uint64_t, uint64_t>> slice;
    std::string type;
    std::string file;
    uint64_t width = 0;
};

/// Prints the buffer, and saves it if the request says so. `launch` is the global size of the
/// launch that is stopped, or zeroes.
void show_contents(const Buffer& buffer, const BufferRequest& request, const Size3& launch);

} // namespace offload::plugin
