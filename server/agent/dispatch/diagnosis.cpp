#include "server/agent/dispatch/diagnosis.h"

#include "server/agent/page_watch/signals.h"
#include "server/agent/session/analysis.h"
#include "server/agent/session/log.h"
#include "server/engine/checks/running.h"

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

constexpr std::chrono::milliseconds time_between_tries(5);

std::atomic<pthread_t> launching_thread;

/// What the signal handler has seen.
struct Blow {
    int signal = 0;
    uintptr_t address = 0;
};
Blow blow;

std::string position() {
    return Findings::who() + " of kernel " + running()->command.kernel->display_name + " at " +
           describe(running()->findings.site(running_state().site).place);
}

[[noreturn]] void explain_and_exit() {
    running()->findings.end();
    if (blow.signal == SIGXCPU) {
        note(cause_prefix + position() + " is in a loop that has not ended after " +
             std::to_string(patience.count()) + " seconds.");
    } else if (blow.signal == SIGSEGV && WorkGroup::running().is_private(blow.address)) {
        note(cause_prefix + position() +
             " overflowed its stack. Is there recursion, which devices do not allow?");
    } else if (blow.signal != SIGABRT) {
        note(cause_prefix + position() + " crashed (" + strsignal(blow.signal) + ").");
    }
    _exit(1);
}

/// The thread gives up what it was doing, and explains the signal as ordinary code.
void on_signal(int signal, siginfo_t* info, void* context) {
    mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
    // The explanation allocates, so an endless loop is left until it is outside the C library.
    if (signal == SIGXCPU &&
        (running() == nullptr || page_watch::is_in_c_library(page_watch::pc_of(machine)))) {
        return;
    }
    if (running() == nullptr || blow.signal != 0) {
        _exit(1);
    }
    blow = {signal, reinterpret_cast<uintptr_t>(info->si_addr)};
    // Its own stack may be what has overflowed.
    alignas(16) static std::array<std::byte, size_t{512} << 10> spare_stack;
    machine.gregs[REG_RSP] = reinterpret_cast<greg_t>(&spare_stack[spare_stack.size() - 8]);
    machine.gregs[REG_RIP] = reinterpret_cast<greg_t>(&explain_and_exit);
}

void watch_for_hang(const Counters& progress) {
    const auto position = [&] { return std::pair(progress.checked, progress.groups_done); };
    for (;;) {
        const auto before = position();
        std::this_thread::sleep_for(patience);
        while (progress.groups != 0 && position() == before) {
            pthread_kill(launching_thread, SIGXCPU);
            std::this_thread::sleep_for(time_between_tries);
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

Diagnosis::Diagnosis(const Command& launch) {
    const stack_t stack = page_watch::own_signal_stack();
    sigaltstack(&stack, nullptr);
    struct sigaction action{};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &displaced_);
    for (const int signal : {SIGBUS, SIGILL, SIGABRT, SIGXCPU}) {
        sigaction(signal, &action, nullptr);
    }
    if (launching_thread.exchange(pthread_self()) == 0 && analysis().diagnoses == Symptom::hang) {
        std::thread(watch_for_hang, std::cref(counters())).detach();
    }
    note_large_variable(launch);
}

Diagnosis::~Diagnosis() {
    // A GPU's driver needs its handler between launches, to migrate shared memory.
    sigaction(SIGSEGV, &displaced_, nullptr);
}

} // namespace offload::agent::checks
