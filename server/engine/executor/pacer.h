#pragma once

#include "server/engine/context/run.h"

#include <map>

namespace offload::engine {

/// Chooses how to run an analysed launch quickly, from how long its kernel's earlier launches took:
/// on how many threads, and whether in the kernel's vector copy.
class Pacer {
public:
    using Clock = std::chrono::steady_clock;

    /// Whether the launch's groups may run in any order, and with nobody watching.
    static bool is_free(const Run& run);
    /// Returns the vector copy of the launch's kernel, which it may have to compile first. It is
    /// null if the launch is to run in the ordinary copy.
    const LoadedKernel* vector_copy(const Run& run);
    size_t threads(const Run& run);

    /// Notes that a launch which began at `start` has just ended.
    void note_end(const Run& run, Clock::time_point start, size_t threads);
    [[nodiscard]] bool last_was_in_vector_copy() const { return last_was_in_vector_copy_; }
    /// Notes that no later launch of this copy of a kernel should be tried as a parallel run.
    void note_failure(const LoadedKernel& kernel) { kernels_[&kernel].has_failed = true; }

private:
    using Seconds = std::chrono::duration<double>;

    /// What the earlier launches of one copy of a kernel have shown.
    struct Experience {
        Seconds per_item = std::chrono::microseconds(1); ///< In the last launch.
        Seconds least_per_item = Seconds::max();
        Seconds total{};
        uint64_t launches = 0;
        bool has_failed = false;
        /// It is empty until it is asked for, and null if the kernel cannot have one.
        std::optional<const LoadedKernel*> vector_copy;
    };

    bool is_worth_vectors(const Run& run);

    std::map<const LoadedKernel*, Experience> kernels_;
    /// The time that may still go into compiling vector copies. Launches add their own time to it,
    /// so compiling can at most double how long a run takes.
    Seconds allowance_ = std::chrono::milliseconds(500);
    bool last_was_in_vector_copy_ = false;
};

} // namespace offload::engine
