#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace offload {

/// This process's place in a job that mpirun, srun or PALS started.
struct Rank {
    /// The value of `count` when the launcher does not give one.
    static constexpr uint32_t uncounted = UINT32_MAX;

    uint32_t number = 0;
    uint32_t count = 0;
    std::string job; ///< The same in all of the job's ranks; empty if the launcher does not say.
};

std::optional<Rank> own_rank();

/// Whether this process prints the messages that would be the same in every rank.
inline bool speaks_for_job() {
    return own_rank().value_or(Rank{}).number == 0;
}

} // namespace offload
