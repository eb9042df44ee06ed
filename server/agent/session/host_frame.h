#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace offload::agent {

/// The registers of the program's frame that made a launch. A work-item's stack unwinds straight
/// to it, past the agent and the runtimes. switch.S knows this layout.
struct HostFrame {
    uint64_t pc = 0; ///< 0 if there is no such frame.
    uint64_t sp = 0;
    std::array<uint64_t, 6> saved{}; ///< rbx, rbp, r12 to r15.
};

/// The innermost frame of this thread outside the agent and the offload runtimes.
HostFrame find_host_frame();

/// The calls that led here, to be looked up if a finding needs them.
class HostStack {
public:
    /// Allocates nothing, so a signal handler may call it.
    static HostStack capture();
    /// Innermost first, and each inside its instruction.
    [[nodiscard]] std::span<const uintptr_t> addresses() const {
        return {addresses_.data(), depth_};
    }
    [[nodiscard]] uint64_t hash() const;

private:
    std::array<uintptr_t, 47> addresses_{};
    size_t depth_ = 0;
};

} // namespace offload::agent
