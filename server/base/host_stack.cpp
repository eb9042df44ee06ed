#include "server/base/host_stack.h"

#include "server/base/stack_memo.h"

#include <algorithm>
#include <atomic>
#include <string_view>
#include <unwind.h>

namespace offload {

namespace {
std::atomic<HostStack::ScriptReader> script_reader = nullptr;

constexpr int dwarf_rbp = 6;
} // namespace

void HostStack::read_scripts_with(ScriptReader reader) {
    script_reader = reader;
}

// It must have a frame of its own, by whose address a walk is remembered.
[[gnu::noinline]] HostStack HostStack::capture() {
    HostStack stack;
    const auto start = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    stack.depth_ = static_cast<uint32_t>(recall_walk(start, stack.addresses_));
    std::for_each_n(stack.addresses_.begin(), stack.depth_, [](uintptr_t& pc) { --pc; });
    struct Walker {
        HostStack& stack;
        uintptr_t start;
        std::array<WalkedFrame, std::tuple_size_v<decltype(addresses_)>> frames;
        bool has_signal = false;
    };
    const auto visit = [](_Unwind_Context* context, void* data) {
        auto& [stack, start, frames, has_signal] = *static_cast<Walker*>(data);
        int interrupted = 0;
        const uintptr_t pc = _Unwind_GetIPInfo(context, &interrupted);
        has_signal |= interrupted != 0;
        // The first frame is that of `capture` itself.
        if (pc != 0 && (stack.depth_ > 0 || _Unwind_GetCFA(context) > start)) {
            frames.at(stack.depth_) = {pc, _Unwind_GetCFA(context),
                                       _Unwind_GetGR(context, dwarf_rbp)};
            stack.addresses_.at(stack.depth_++) = pc - (interrupted != 0 ? 0 : 1);
        }
        return stack.depth_ < stack.addresses_.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
    };
    if (stack.depth_ == 0) {
        Walker walker{stack, start, {}};
        _Unwind_Backtrace(visit, &walker);
        if (!walker.has_signal) {
            remember_walk(start, std::span(walker.frames).first(stack.depth_));
        }
    }
    if (const ScriptReader reader = script_reader) {
        stack.script_depth_ = static_cast<uint32_t>(reader(stack.script_calls_));
    }
    return stack;
}

uint64_t HostStack::hash() const {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(addresses_.data()), depth_ * sizeof(uintptr_t)});
}

} // namespace offload
