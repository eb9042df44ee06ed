#include "server/agent/dispatch/history.h"

#include "server/agent/session/debugger.h"
#include "server/agent/session/writers.h"

#include <unistd.h>

namespace offload::agent {

LaunchRecord& announce(const PendingLaunch& pending) {
    static std::array<LaunchRecord, DebuggerState::history_length> history;
    const LoadedKernel& kernel = *pending.kernel();
    DebuggerState& state = debugger::state();
    state.history = reinterpret_cast<uintptr_t>(history.data());
    state.launched_at = std::chrono::steady_clock::now().time_since_epoch().count();
    const uint64_t number = ++std::atomic_ref(state.launches);
    LaunchRecord& record = history.at(number % history.size());
    record = {kernel.module->compiled()->id, kernel.index};
    pending.show(record);
    writers::note_launch(number, kernel, record);
    if (debugger::catches(Catch::launch)) {
        debugger::tell_catchpoints(Catch::launch, kernel.kernel->display_name + "\n");
    }
    if (state.stepping_thread != 0 && state.stepping_thread == gettid()) {
        debugger::signal(Signal::stepped_into_launch, record.program, record.kernel);
    }
    return record;
}

void record_fate(const LoadedKernel& kernel, KernelLaunched::Fate fate, const std::string& reason) {
    using Seen = std::set<std::tuple<const LoadedKernel*, KernelLaunched::Fate, std::string>>;
    static auto& seen = lasting<Shared<Seen>>();
    ++std::atomic_ref(kernel.state->launches);
    if (fate == KernelLaunched::Fate::taken_over) {
        ++std::atomic_ref(kernel.state->taken_over);
    }
    if (seen.lock()->insert({&kernel, fate, reason}).second) {
        debugger::notify(KernelLaunched{kernel.module->compiled()->id, kernel.index, fate, reason});
    }
}

} // namespace offload::agent
