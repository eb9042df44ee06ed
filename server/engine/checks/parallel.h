#pragma once

#include "server/engine/checks/areas.h"
#include "server/engine/executor/progress.h"

namespace offload::agent::checks {

/// Decides whether a launch is worth a trial on several threads, and carries that out.
class Parallel {
public:
    explicit Parallel(const Launch& launch);

    [[nodiscard]] bool is_promising() const { return runners_ > 1; }
    /// Returns the buffers that it has reached, or nothing if it has yet to run.
    std::optional<std::set<BufferPointer>> run(const CommandPointer& command,
                                               const Bindings& bindings, Progress& progress);
    /// Once it has run, in either way.
    void learn() const;

private:
    struct Experience;

    const Launch& launch_;
    Experience& experience_;
    size_t runners_ = 1;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

} // namespace offload::agent::checks
