#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace offload {

/// The calls that led here, to be looked up if a finding needs them.
class HostStack {
public:
    /// Allocates nothing, so a signal handler may call it.
    static HostStack capture();
    /// A stack that holds only this address.
    static HostStack of(uintptr_t address) {
        HostStack stack;
        stack.addresses_[stack.depth_++] = address;
        return stack;
    }
    /// Innermost first, and each inside its instruction.
    [[nodiscard]] std::span<const uintptr_t> addresses() const {
        return {addresses_.data(), depth_};
    }
    [[nodiscard]] uint64_t hash() const;

private:
    std::array<uintptr_t, 47> addresses_{};
    size_t depth_ = 0;
};

} // namespace offload
