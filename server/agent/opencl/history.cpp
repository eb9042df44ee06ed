#include "server/agent/opencl/history.h"

#include "server/agent/opencl/shared_memory.h"

#include <chrono>
#include <cstring>
#include <unistd.h>

namespace offload::agent::opencl {

namespace {

std::array<LaunchRecord, DebuggerState::history_length> history;

LaunchRecord::Argument record_argument(const Parameter& parameter, const KernelArgument& given) {
    LaunchRecord::Argument record{.size = given.size,
                                  .is_set = given.kind != KernelArgument::Kind::unset};
    if (given.kind == KernelArgument::Kind::pointer) {
        std::memcpy(record.bytes.data(), static_cast<const void*>(&given.pointer), sizeof(void*));
        record.size = extent_from(given.pointer).size;
    } else if (given.kind == KernelArgument::Kind::bytes) {
        std::memcpy(record.bytes.data(), given.bytes.data(),
                    std::min(given.bytes.size(), record.bytes.size()));
        record.size = parameter.kind == ParameterKind::buffer ? given.buffer_size : given.size;
    }
    return record;
}

} // namespace

LaunchRecord& announce_launch(const LaunchRequest& request, const Program::Slot& kernel) {
    DebuggerState& state = debugger::state();
    state.history = reinterpret_cast<uintptr_t>(history.data());
    state.launched_at = std::chrono::steady_clock::now().time_since_epoch().count();
    LaunchRecord& record = history.at(++std::atomic_ref(state.launches) % history.size());
    record = {kernel.program->id(), kernel.index, std::min(request.dimensions, 3U)};
    for (const auto& [sizes, kept] : {std::pair{request.global, &record.global},
                                      {request.local, &record.local},
                                      {request.offset, &record.offset}}) {
        std::copy_n(sizes, sizes != nullptr ? record.dimensions : 0, kept->begin());
    }
    look_at_arguments(request.kernel, [&](std::span<KernelArgument> arguments) {
        const std::vector<Parameter>& parameters = kernel.kernel->parameters;
        for (size_t index = 0;
             index < std::min({arguments.size(), parameters.size(), record.arguments.size()});
             ++index) {
            KernelArgument& given = arguments[index];
            // Asked once, since by a later launch the program may have released it.
            if (parameters[index].kind == ParameterKind::buffer &&
                given.kind == KernelArgument::Kind::bytes && given.buffer_size == 0 &&
                analysis().checks == Checks::none) {
                cl_mem buffer = given.handle<cl_mem>();
                given.buffer_size = buffer != nullptr
                                        ? info<size_t>(next.clGetMemObjectInfo, buffer, CL_MEM_SIZE)
                                        : 0;
            }
            record.arguments.at(index) = record_argument(parameters[index], given);
        }
    });
    if (debugger::catches(Catch::launch)) {
        debugger::tell_catchpoints(Catch::launch, kernel.kernel->display_name + "\n");
    }
    if (state.stepping_thread != 0 && state.stepping_thread == gettid()) {
        debugger::signal(Signal::stepped_into_launch, kernel.program->id(), kernel.index);
    }
    return record;
}

} // namespace offload::agent::opencl
