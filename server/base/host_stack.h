#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace offload {

/// The calls that led here, to be looked up if a finding needs them.
class HostStack {
public:
    /// A call in a script. The reader of scripts knows the function by this number.
    struct ScriptCall {
        uint32_t function = 0;
        uint32_t line = 0;
    };
    /// Fills in this thread's calls, innermost first, and returns their number. It must allocate
    /// nothing.
    using ScriptReader = size_t (*)(std::span<ScriptCall>);
    /// From now on, stacks also hold what an interpreter was running.
    static void read_scripts_with(ScriptReader reader);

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
    [[nodiscard]] std::span<const ScriptCall> script_calls() const {
        return {script_calls_.data(), script_depth_};
    }
    [[nodiscard]] uint64_t hash() const;

private:
    std::array<uintptr_t, 63> addresses_{};
    std::array<ScriptCall, 24> script_calls_{};
    uint32_t depth_ = 0;
    uint32_t script_depth_ = 0;
};

} // namespace offload
