#include "server/agent/core/debugger.h"

#include "server/agent/core/shared.h"
#include "server/common/locations.h"
#include "server/common/process.h"

#include <atomic>
#include <pthread.h>
#include <set>
#include <unistd.h>

WorkItemIds gdb_offload_ids;

/// The plugin breaks here, and may change any memory meanwhile.
extern "C" [[gnu::visibility("default"), gnu::naked, gnu::noinline]] void
gdb_offload_hook(uint64_t /*signal*/, const void* /*first*/, uintptr_t /*second*/) {
    asm("ret");
}

namespace offload::agent::debugger {

namespace {

// Called through a pointer, so that the compiler assumes nothing about what the hook does.
auto* volatile const hook = &gdb_offload_hook;

std::atomic<pid_t> announced_pid = 0;
void (*listener)(const std::string&) = nullptr;

void announce() {
    static const int registered = pthread_atfork(nullptr, nullptr, [] { announced_pid = 0; });
    static_cast<void>(registered);
    hook(static_cast<uint64_t>(Signal::ready), &state(),
         reinterpret_cast<uintptr_t>(&gdb_offload_ids));
    announced_pid = getpid();
    if (state().attached_pid == announced_pid || run_directory().empty()) {
        return;
    }
    // This lets the plugin explain that the kernels ran in a process that gdb did not follow.
    try {
        write_file(run_directory() / (run_file::agent_prefix + std::to_string(announced_pid)),
                   read_file("/proc/self/comm"));
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): the run is over.
    }
}

} // namespace

DebuggerState& state() {
    static DebuggerState instance;
    return instance;
}

bool attached() {
    if (announced_pid == 0) {
        announce();
    }
    return state().attached_pid == announced_pid;
}

void signal(Signal signal) {
    hook(static_cast<uint64_t>(signal), nullptr, 0);
}

void notify(const Notice& notice) {
    if (!attached()) {
        return;
    }
    const std::string bytes = encode(notice);
    hook(static_cast<uint64_t>(Signal::notice), bytes.data(), bytes.size());
}

void remark(const std::string& text) noexcept {
    try {
        static auto& said = lasting<Shared<std::set<std::string>>>();
        if (said.lock()->insert(text).second) {
            listener != nullptr ? listener(text) : notify(Remark{text});
        }
    } catch (const std::exception&) {
        write_all(STDERR_FILENO, text);
    }
}

void divert_remarks(void (*to)(const std::string&)) {
    listener = to;
}

Path run_directory() {
    // Kept, because programs clear their environment.
    static const auto& directory =
        lasting<Path>(environment_value(variable::run_directory).value_or(""));
    return directory;
}

} // namespace offload::agent::debugger
