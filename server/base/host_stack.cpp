#include "server/base/host_stack.h"

#include <atomic>
#include <string_view>
#include <unwind.h>

namespace offload {

namespace {
std::atomic<HostStack::ScriptReader> script_reader = nullptr;
} // namespace

void HostStack::read_scripts_with(ScriptReader reader) {
    script_reader = reader;
}

HostStack HostStack::capture() {
    HostStack stack;
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* data) {
            auto& stack = *static_cast<HostStack*>(data);
            int interrupted = 0;
            if (const uintptr_t pc = _Unwind_GetIPInfo(context, &interrupted); pc != 0) {
                stack.addresses_.at(stack.depth_++) = pc - (interrupted != 0 ? 0 : 1);
            }
            return stack.depth_ < stack.addresses_.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
        },
        &stack);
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
