#include "server/agent/session/host_frame.h"

#include "server/base/loaded_object.h"
#include "server/contracts/locations.h"

#include <algorithm>
#include <unwind.h>

namespace offload::agent {

namespace {

_Unwind_Reason_Code visit(_Unwind_Context* context, void* result) {
    const uintptr_t pc = _Unwind_GetIP(context);
    if (pc == 0 || is_runtime_library(object_at(pc).name)) {
        return _URC_NO_REASON;
    }
    auto& frame = *static_cast<HostFrame*>(result);
    frame.pc = pc;
    frame.sp = _Unwind_GetCFA(context);
    constexpr std::array dwarf_numbers{3, 6, 12, 13, 14, 15};
    std::ranges::transform(dwarf_numbers, frame.saved.begin(),
                           [&](int number) { return _Unwind_GetGR(context, number); });
    return _URC_END_OF_STACK;
}

} // namespace

HostFrame find_host_frame() {
    HostFrame frame;
    _Unwind_Backtrace(visit, &frame);
    return frame;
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
    return stack;
}

uint64_t HostStack::hash() const {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(addresses_.data()), depth_ * sizeof(uintptr_t)});
}

} // namespace offload::agent
