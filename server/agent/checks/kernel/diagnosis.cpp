#include "server/agent/checks/kernel/diagnosis.h"

#include "server/agent/checks/kernel/running.h"
#include "server/agent/collection/log.h"
#include "server/agent/core/analysis.h"

#include <atomic>
#include <csignal>
#include <cstring>
#include <thread>
#include <unistd.h>

namespace offload::agent::checks {

namespace {

constexpr std::chrono::seconds patience(2);
/// Runtimes give a thread a few megabytes, for all the work-items of a group.
constexpr uint64_t large_for_a_group = uint64_t{1} << 20;

std::atomic<pthread_t> launching_thread;

std::string position() {
    return Findings::who() + " of kernel " + running()->command.kernel->display_name + " at " +
           describe(running()->findings.site(running_state().site).place);
}

void on_signal(int signal, siginfo_t* info, void* /*context*/) {
    if (running() != nullptr) {
        running()->findings.end();
        if (signal == SIGXCPU) {
            note(cause_prefix + position() + " is in a loop that has not ended after " +
                 std::to_string(patience.count()) + " seconds.");
        } else if (signal == SIGSEGV &&
                   WorkGroup::running().is_private(reinterpret_cast<uintptr_t>(info->si_addr))) {
            note(cause_prefix + position() +
                 " overflowed its stack. Is there recursion, which devices do not allow?");
        } else if (signal != SIGABRT) {
            note(cause_prefix + position() + " crashed (" + strsignal(signal) + ").");
        }
    }
    _exit(1);
}

void watch_for_hang(const Counters& progress) {
    for (std::pair<uint64_t, uint64_t> before;;) {
        std::this_thread::sleep_for(patience);
        const std::pair now(progress.checked, progress.groups_done);
        if (progress.groups != 0 && std::exchange(before, now) == now) {
            pthread_kill(launching_thread, SIGXCPU);
        }
    }
}

void note_large_variable(const Command& launch) {
    const Variable* largest = nullptr;
    for (const Variable& variable : launch.manifest->variables) {
        if (variable.space == Variable::Space::private_memory &&
            variable.size <= launch.kernel->stack_bytes &&
            (largest == nullptr || variable.size > largest->size)) {
            largest = &variable;
        }
    }
    const Size3& group = launch.range.local;
    if (largest != nullptr && largest->size * group[0] * group[1] * group[2] >= large_for_a_group) {
        note(suspect_prefix + ("kernel " + launch.kernel->display_name) +
             " overflows the stack for private memory from its first work-item " +
             format_id(launch.range.offset) + " on: " + largest->name + " at " +
             describe(largest->place) + " takes " + count_of(largest->size, "byte") +
             " in each. Move it to a buffer.");
    }
}

} // namespace

void start_diagnosis(const Command& launch) {
    static std::array<std::byte, size_t{512} << 10> handler_stack;
    const stack_t stack{handler_stack.data(), 0, handler_stack.size()};
    sigaltstack(&stack, nullptr);
    struct sigaction action{};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGABRT, SIGXCPU}) {
        sigaction(signal, &action, nullptr);
    }
    if (launching_thread.exchange(pthread_self()) == 0 && analysis().diagnoses == Symptom::hang) {
        std::thread(watch_for_hang, std::cref(counters())).detach();
    }
    note_large_variable(launch);
}

} // namespace offload::agent::checks
