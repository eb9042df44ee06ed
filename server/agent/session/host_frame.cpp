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
    auto& frame = *static_cast<engine::HostFrame*>(result);
    frame.pc = pc;
    frame.sp = _Unwind_GetCFA(context);
    constexpr std::array dwarf_numbers{3, 6, 12, 13, 14, 15};
    std::ranges::transform(dwarf_numbers, frame.saved.begin(),
                           [&](int number) { return _Unwind_GetGR(context, number); });
    return _URC_END_OF_STACK;
}

} // namespace

engine::HostFrame find_host_frame() {
    engine::HostFrame frame;
    _Unwind_Backtrace(visit, &frame);
    return frame;
}

} // namespace offload::agent
