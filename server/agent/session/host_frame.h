#pragma once

#include "server/engine/context/run_context.h"

namespace offload::agent {

/// The innermost frame of this thread outside the agent and the offload runtimes.
engine::HostFrame find_host_frame();

/// The calling function's own frame, which takes no unwinding. A backtrace from a work-item then
/// goes through the agent's frames too.
[[gnu::always_inline]] inline engine::HostFrame this_frame() {
    engine::HostFrame frame;
    asm volatile("movq %%rsp, 8(%0)\n\tmovq %%rbx, 16(%0)\n\tmovq %%rbp, 24(%0)\n\t"
                 "movq %%r12, 32(%0)\n\tmovq %%r13, 40(%0)\n\tmovq %%r14, 48(%0)\n\t"
                 "movq %%r15, 56(%0)\n\tleaq 0(%%rip), %%rax\n\tmovq %%rax, (%0)"
                 :
                 : "D"(&frame)
                 : "rax", "memory");
    return frame;
}

} // namespace offload::agent
