#include "server/agent/session/debugger.h"

#include "server/agent/session/program.h"
#include "server/base/process.h"
#include "server/base/shared.h"
#include "server/contracts/locations.h"

#include <atomic>
#include <pthread.h>
#include <set>
#include <unistd.h>

/// The plugin breaks here, and may change any memory meanwhile.
extern "C" [[gnu::visibility("default"), gnu::naked, gnu::noinline]] void
gdb_offload_hook(uint64_t /*signal*/, uint64_t /*first*/, uint64_t /*second*/,
                 uint64_t /*serial*/) {
    asm("ret");
}

// The user's catchpoints are on these.
#define OFFLOAD_MARKER(name)                                                                       \
    extern "C" [[gnu::visibility("default"), gnu::naked, gnu::noinline]] void name(const char*,    \
                                                                                   size_t) {       \
        asm("ret");                                                                                \
    }
OFFLOAD_MARKER(gdb_offload_catch_launch)
OFFLOAD_MARKER(gdb_offload_catch_api)
OFFLOAD_MARKER(gdb_offload_catch_error)

namespace offload::agent::debugger {

namespace {

// Called through a pointer, so that the compiler assumes nothing about what the hook does.
auto* volatile const hook = &gdb_offload_hook;

std::atomic<pid_t> announced_pid = 0;
void (*listener)(const std::string&) = nullptr;

void announce_to_gdb() {
    static const int registered = pthread_atfork(nullptr, nullptr, [] { announced_pid = 0; });
    static_cast<void>(registered);
    signal(Signal::ready, reinterpret_cast<uintptr_t>(&state()),
           reinterpret_cast<uintptr_t>(&process_engine().ids()));
    announced_pid = getpid();
    if (run_directory().empty()) {
        return;
    }
    // This lets the plugin explain that the kernels ran in a process that gdb did not follow.
    try {
        const Path file =
            run_directory() / (run_file::agent_prefix + std::to_string(announced_pid));
        if (state().attached_pid == announced_pid) {
            std::filesystem::remove(file);
        } else {
            write_file(file, read_file("/proc/self/comm"));
        }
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
        announce_to_gdb();
    }
    return state().attached_pid == announced_pid;
}

void greet() {
    announce_to_gdb();
}

void signal(Signal signal, uint64_t first, uint64_t second) {
    static std::atomic<uint64_t> serial = 0;
    hook(static_cast<uint64_t>(signal), first, second, ++serial);
}

engine::DebuggerLink* link() {
    static auto& to_plugin =
        lasting<engine::DebuggerLink>(state(), [](Signal what) { signal(what); });
    return attached() ? &to_plugin : nullptr;
}

bool catches(Catch what) {
    return state().catches[static_cast<size_t>(what)];
}

void tell_catchpoints(Catch what, const std::string& text) {
    static const std::array<void (*volatile)(const char*, size_t), 3> markers{
        gdb_offload_catch_launch, gdb_offload_catch_api, gdb_offload_catch_error};
    markers.at(static_cast<size_t>(what))(text.data(), text.size());
}

void notify(const Notice& notice) {
    if (!attached()) {
        return;
    }
    const std::string bytes = encode(notice);
    signal(Signal::notice, reinterpret_cast<uintptr_t>(bytes.data()), bytes.size());
}

void notify_once(const Notice& notice) {
    static auto& sent = lasting<Shared<std::set<std::string>>>();
    if (attached() && sent.lock()->insert(encode(notice)).second) {
        notify(notice);
    }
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
