#include "server/agent/dispatch/diagnosis.h"

#include "server/agent/page_watch/signals.h"
#include "server/agent/session/analysis.h"
#include "server/agent/session/log.h"
#include "server/engine/checks/thread_checks.h"

#include <atomic>
#include <csignal>
#include <cstring>
#include <thread>
#include <unistd.h>

namespace offload::agent {

namespace {

using engine::Findings;
using engine::ThreadChecks;
using engine::WorkGroup;

constexpr std::chrono::seconds hang_patience(2);
/// Runtimes give a thread a few megabytes, for all the work-items of a group.
constexpr uint64_t large_for_a_group = uint64_t{1} << 20;

constexpr std::chrono::milliseconds time_between_tries(5);

/// The user is waiting at gdb's prompt, so a launch that would take longer than this is cut short.
constexpr std::chrono::seconds longest_launch(30);

std::atomic<pthread_t> launching_thread;
std::atomic<bool> is_cut_short = false; ///< The launch is making progress, but too slowly.

/// What the signal handler has seen.
struct FatalSignal {
    int signal = 0;
    uintptr_t address = 0;
};
FatalSignal fatal;

std::string position() {
    return Findings::who() + " of kernel " + ThreadChecks::running().command.kernel->display_name +
           " at " +
           describe(ThreadChecks::running().findings.site(engine::running_state().site).place);
}

[[noreturn]] void explain_and_exit() {
    ThreadChecks::running().findings.end();
    if (fatal.signal == SIGXCPU && is_cut_short) {
        reporter().note("launch " + std::to_string(counters().checked) +
                            " is long, and was making progress when that run was ended: in "
                            "work-group " +
                            std::to_string(counters().groups_done) + " of " +
                            std::to_string(counters().groups) + ", it had got to " + position() +
                            ".",
                        NoteKind::cause);
    } else if (fatal.signal == SIGXCPU) {
        reporter().note("the cause: " + position() + " is in a loop that has not ended after " +
                            std::to_string(hang_patience.count()) + " seconds.",
                        NoteKind::cause);
    } else if (fatal.signal == SIGSEGV && WorkGroup::running().is_private(fatal.address)) {
        reporter().note(
            "the cause: " + position() +
                " overflowed its stack. Is there recursion, which devices do not allow?",
            NoteKind::cause);
    } else if (fatal.signal != SIGABRT) {
        reporter().note("the cause: " + position() + " crashed (" + strsignal(fatal.signal) + ").",
                        NoteKind::cause);
    }
    _exit(1);
}

/// Makes the thread resume in explain_and_exit, because a signal handler must not allocate.
void on_diagnosed_signal(int signal, siginfo_t* info, void* context) {
    mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
    // The explanation allocates, so a thread in an endless loop is interrupted only outside the C
    // library.
    if (signal == SIGXCPU &&
        (!WorkGroup::is_running() || page_watch::is_in_c_library(page_watch::pc_of(machine)))) {
        return;
    }
    if (!WorkGroup::is_running() || fatal.signal != 0) {
        _exit(1);
    }
    fatal = {signal, reinterpret_cast<uintptr_t>(info->si_addr)};
    // The thread gets a spare stack, because its own may be what has overflowed.
    alignas(16) static std::array<std::byte, size_t{512} << 10> spare_stack;
    machine.gregs[REG_RSP] = reinterpret_cast<greg_t>(&spare_stack[spare_stack.size() - 8]);
    machine.gregs[REG_RIP] = reinterpret_cast<greg_t>(&explain_and_exit);
}

/// An earlier launch than the last is given its full time, since the cause may come after it.
bool takes_too_long(const Counters& progress, std::chrono::seconds so_far) {
    const bool is_last = progress.checked == analysis().launch_count;
    const double share = static_cast<double>(progress.groups_done) / progress.groups;
    return so_far >= longest_launch ||
           (is_last && so_far >= 2 * hang_patience && so_far > share * longest_launch);
}

void watch_for_hang(const Counters& progress) {
    const auto position = [&] { return std::pair(progress.checked, progress.groups_done); };
    for (std::chrono::seconds in_launch(0);;) {
        const auto before = position();
        std::this_thread::sleep_for(hang_patience);
        const auto in_same_launch = [&] {
            return progress.groups != 0 && progress.checked == before.first;
        };
        in_launch = in_same_launch() ? in_launch + hang_patience : std::chrono::seconds(0);
        is_cut_short =
            in_same_launch() && position() != before && takes_too_long(progress, in_launch);
        while (in_same_launch() && (is_cut_short || position() == before)) {
            pthread_kill(launching_thread, SIGXCPU);
            std::this_thread::sleep_for(time_between_tries);
        }
    }
}

void note_large_variable(const engine::Run& run) {
    const Kernel& kernel = *run.kernel.kernel;
    const Variable* largest = nullptr;
    for (const Variable& variable : run.kernel.module->manifest().variables) {
        if (variable.space == Variable::Space::private_memory &&
            variable.size <= kernel.stack_bytes &&
            (largest == nullptr || variable.size > largest->size)) {
            largest = &variable;
        }
    }
    if (largest != nullptr && largest->size * volume(run.launch.range.local) >= large_for_a_group) {
        run.note("the likely cause: kernel " + kernel.display_name +
                     " overflows the stack for private memory from its first work-item " +
                     format_id(run.launch.range.offset) + " on: " + largest->name + " at " +
                     describe(largest->place) + " takes " + count_of(largest->size, "byte") +
                     " in each. Move it to a buffer.",
                 NoteKind::likely_cause);
    }
}

} // namespace

bool goes_on_in_diagnosis(bool has_copy) {
    static std::atomic<uint64_t> launches = 0;
    if (analysis().diagnoses == Symptom::none) {
        return true;
    }
    if (has_copy && ++launches > analysis().launch_count) {
        _exit(0);
    }
    return has_copy;
}

void Diagnosis::begin(const engine::Run& run, const void* const* /*arguments*/) {
    const stack_t stack = page_watch::own_signal_stack();
    sigaltstack(&stack, nullptr);
    struct sigaction action{};
    action.sa_sigaction = on_diagnosed_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &displaced_.emplace());
    for (const int signal : {SIGBUS, SIGILL, SIGABRT, SIGXCPU}) {
        sigaction(signal, &action, nullptr);
    }
    if (launching_thread.exchange(pthread_self()) == 0 && analysis().diagnoses == Symptom::hang) {
        std::thread(watch_for_hang, std::cref(counters())).detach();
    }
    note_large_variable(run);
}

Diagnosis::~Diagnosis() {
    // A GPU's driver needs its handler between launches, to migrate shared memory.
    if (displaced_) {
        sigaction(SIGSEGV, &*displaced_, nullptr);
    }
}

} // namespace offload::agent
