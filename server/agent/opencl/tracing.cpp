// Takes over the launches whose access patterns are collected.
#include "server/agent/opencl/launches.h"
#include "server/agent/opencl/shared_memory.h"
#include "server/agent/session/choice.h"
#include "server/agent/session/log.h"
#include "server/engine/patterns/launch_trace.h"

namespace offload::agent::opencl {

namespace {

MemoryExtent whole_allocation(uint64_t address) {
    const Allocation found = allocation_at(reinterpret_cast<void*>(address)).value_or(Allocation{});
    return {reinterpret_cast<uintptr_t>(found.base), found.size};
}

cl_int launch(const LaunchRequest& request) {
    std::string name;
    Choice choice = Choice::unselected;
    Attempt attempt{nullptr, "gdb-offload has no copy of it"};
    track([&] {
        Program::Slot* slot = find_kernel(request.kernel, request.queue);
        name = name_for_results(request, slot);
        choice = request.is_empty() ? choice
                                    : choose_launch(name, slot != nullptr ? slot->kernel : nullptr);
        if (choice == Choice::selected && slot != nullptr) {
            attempt = try_takeover(request, *slot, settings_of(request.kernel),
                                   patterns::trace_launch(whole_allocation));
        }
    });
    if (attempt.takeover) {
        track([&] { Takeover::complete(std::move(attempt.takeover), request); });
        return CL_SUCCESS;
    }
    const cl_int status = leave_to_vendor(request);
    if (status == CL_SUCCESS) {
        track([&] { count_unanalysed(choice, name, attempt.refusal); });
    }
    return status;
}

} // namespace

void add_tracing(cl_icd_dispatch& table) {
    debugger::divert_remarks(note);
    route_launches<launch>(table);
}

} // namespace offload::agent::opencl
