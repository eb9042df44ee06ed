#pragma once

#include "server/engine/context/module.h"
#include "server/engine/context/run_context.h"

namespace offload::engine {

/// Where the host has the bytes of each of a launch's blocks.
using Contents = std::span<std::byte* const>;

/// A launch that the engine is running: its code is loaded, and its memory is within reach.
struct Run {
    const Launch& launch;
    const LoadedKernel& kernel;
    Contents contents;
    const RunContext& context;

    /// The same launch, in another copy of its kernel.
    [[nodiscard]] Run in(const LoadedKernel& copy) const {
        return {launch, copy, contents, context};
    }
    void note(const std::string& text, NoteKind kind = NoteKind::remark) const {
        context.reporter.note(text, kind);
    }
};

} // namespace offload::engine
