// The ways from a kernel into its timeline.
#include "server/engine/executor/ticks.h"

#include "server/engine/context/services.h"
#include "server/engine/executor/work_group.h"

extern "C" {

void offload_tick_with_avx();
void offload_tick_with_sse();

void offload_ticked(uint64_t address, uint64_t frame) {
    using Action = offload::engine::Timeline::Action;
    auto& group = offload::engine::WorkGroup::running();
    Action action = group.timeline()->on_tick(frame, address);
    while (action == Action::park) {
        group.park(frame);
        action = group.timeline()->after_parking(frame);
    }
    if (action == Action::leave_group) {
        group.abandon();
    }
}

} // extern "C"

namespace offload::engine {

void gdb_offload_keep(const void* address, uint64_t size) noexcept {
    if (Timeline* timeline = WorkGroup::running_timeline()) {
        timeline->keep({reinterpret_cast<uintptr_t>(address), size},
                       reinterpret_cast<uintptr_t>(__builtin_frame_address(0)));
    }
    // A tail call would give up this frame, through which the timeline finds the kernel's.
    asm volatile("");
}

void keep_for_undoing(const void* address, uint64_t size) {
    if (Timeline* timeline = WorkGroup::running_timeline()) {
        timeline->keep({reinterpret_cast<uintptr_t>(address), size}, 0);
    }
}

Timeline::Routines timeline_routines() {
    return {__builtin_cpu_supports("avx") ? offload_tick_with_avx : offload_tick_with_sse, [] {
                WorkGroup::running_timeline()->announce({Arrival::Reason::departs});
                WorkGroup::running().abandon();
            }};
}

} // namespace offload::engine
