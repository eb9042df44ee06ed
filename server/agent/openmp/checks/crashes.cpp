#include "server/agent/openmp/checks/crashes.h"

#include "server/agent/page_watch/diversion.h"
#include "server/agent/page_watch/instruction.h"
#include "server/agent/page_watch/pages.h"
#include "server/agent/page_watch/signals.h"
#include "server/agent/session/host_lines.h"
#include "server/agent/session/log.h"
#include "server/base/loaded_object.h"
#include "server/base/shared.h"

#include <cstring>

namespace offload::agent::openmp {

namespace {

constexpr std::array crash_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL};
/// A fault this close to the stack pointer is an overflow of the stack.
constexpr uint64_t overflow_distance = uint64_t{64} << 10;

/// The signal handler fills this in, so it must own no memory.
struct Crash {
    HostStack stack;
    int signal = 0;
    uintptr_t address = 0;
    greg_t pc = 0;
    greg_t sp = 0;
};

Crash first_crash;
std::atomic<pid_t> crashed_thread = 0;
std::atomic<bool> crash_is_noted = false;
std::atomic<bool> expects_crashes = false;
std::array<struct sigaction, NSIG> actions_before;
/// The crash is described on this stack, because the thread's own may be full.
alignas(16) std::array<char, size_t{1} << 20> spare_stack;

Shared<std::vector<const Directive*>>& watched_regions() {
    static auto& instance = lasting<Shared<std::vector<const Directive*>>>();
    return instance;
}

std::string describe_cause(const Crash& crash) {
    if (crash.signal != SIGSEGV) {
        return std::string("SIG") + sigabbrev_np(crash.signal) +
               (crash.signal == SIGFPE ? ", as from an integer division by zero" : "");
    }
    if (crash.address - crash.sp + overflow_distance < 2 * overflow_distance) {
        return "its stack overflowed. Look for endless recursion or a large local array";
    }
    return "SIGSEGV" + (crash.address != 0 ? ", at address " + hexadecimal(crash.address) : "");
}

void note_crash(mcontext_t& machine) {
    // This makes the thread fault again, so that the handler can put it back as it was.
    machine.gregs[REG_RIP] = 0;
    const auto regions = watched_regions().lock();
    const auto region = std::ranges::find_if(*regions, [](const Directive* each) {
        return std::ranges::any_of(first_crash.stack.addresses(), [&](uintptr_t pc) {
            return object_at(pc).begin == object_at(each->code).begin;
        });
    });
    if (region == regions->end()) {
        return;
    }
    const Place place = host_location(first_crash.stack, "").place;
    const bool is_generated = place.function.starts_with("__omp_offloading_") ||
                              place.function.starts_with(".omp") ||
                              contains(place.function, "._omp_fn.");
    reporter().note("the program crashed at " + describe(place) +
                        (is_generated || place.file.empty() ? "" : " in " + place.function) +
                        ", while " +
                        (regions->size() == 1 ? "region " + (*region)->name : "several regions") +
                        " ran: " + describe_cause(first_crash) + ".",
                    NoteKind::cause);
}

/// The C library may hold the lock of its heap, unless it is only moving memory.
bool can_allocate_at(uintptr_t pc) {
    if (!page_watch::is_in_c_library(pc)) {
        return true;
    }
    const auto instruction = page_watch::Instruction::decode(reinterpret_cast<void*>(pc), pc);
    return instruction && instruction->moves_blocks();
}

/// The checks run some instructions as copies, which end by jumping back. Returns an address in the
/// original, whose line and callers can be found, or else `pc`.
uintptr_t original_of(uintptr_t pc) {
    constexpr std::string_view jumps_back("\xff\x25\0\0\0\0", 6);
    const auto instruction = page_watch::Instruction::decode(reinterpret_cast<void*>(pc), pc);
    const auto* next = reinterpret_cast<const char*>(instruction ? instruction->next() : pc);
    if (std::string_view(next, jumps_back.size()) != jumps_back) {
        return pc;
    }
    uintptr_t back = 0;
    std::memcpy(&back, next + jumps_back.size(), sizeof back);
    return back - 1;
}

void on_crash(int signal, siginfo_t* info, void* context) {
    const page_watch::KeptErrno error;
    mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
    const uintptr_t pc = page_watch::pc_of(machine);
    pid_t earlier = 0;
    if (info->si_code > 0 && page_watch::is_readable(pc) && can_allocate_at(pc) &&
        crashed_thread.compare_exchange_strong(earlier, gettid())) {
        const greg_t sp = machine.gregs[REG_RSP];
        machine.gregs[REG_RIP] = static_cast<greg_t>(original_of(pc));
        first_crash = {HostStack::capture(), signal, reinterpret_cast<uintptr_t>(info->si_addr),
                       static_cast<greg_t>(pc), sp};
        machine.gregs[REG_RSP] = reinterpret_cast<greg_t>(spare_stack.data() + spare_stack.size());
        return page_watch::divert(machine, note_crash);
    }
    if (crashed_thread == gettid() && !crash_is_noted.exchange(true)) {
        machine.gregs[REG_RIP] = first_crash.pc;
        machine.gregs[REG_RSP] = first_crash.sp;
        return;
    }
    // Threads often crash together, and this one must not end the process before the note is made.
    constexpr int longest_wait = 1000;
    const timespec pause{.tv_sec = 0, .tv_nsec = 10'000'000};
    for (int wait = 0; wait < longest_wait && crashed_thread != 0 && !crash_is_noted; ++wait) {
        nanosleep(&pause, nullptr);
    }
    const struct sigaction& before = actions_before[signal];
    if (!page_watch::has_handler(before)) {
        sigaction(signal, &before, nullptr);
        page_watch::deliver_again(*info);
    } else if ((before.sa_flags & SA_SIGINFO) != 0) {
        before.sa_sigaction(signal, info, context);
    } else {
        before.sa_handler(signal);
    }
}

} // namespace

CrashWatch::CrashWatch(const Directive& region) : region_(region) {
    expects_crashes = true;
    prepare_thread_for_crash();
    const auto regions = watched_regions().lock();
    regions->push_back(&region);
    for (const int signal :
         std::span(crash_signals).first(regions->size() == 1 ? crash_signals.size() : 0)) {
        struct sigaction action{};
        sigaction(signal, nullptr, &action);
        if (action.sa_sigaction != on_crash) {
            actions_before[signal] = action;
            action.sa_sigaction = on_crash;
            action.sa_flags = (action.sa_flags & SA_NODEFER) | SA_SIGINFO | SA_ONSTACK;
            sigaction(signal, &action, nullptr);
        }
    }
}

CrashWatch::~CrashWatch() {
    const auto regions = watched_regions().lock();
    std::erase(*regions, &region_);
    for (const int signal :
         std::span(crash_signals).first(regions->empty() ? crash_signals.size() : 0)) {
        page_watch::uninstall(signal, on_crash, actions_before[signal]);
    }
}

void prepare_thread_for_crash() {
    thread_local bool is_prepared = false;
    if (stack_t stack{}; expects_crashes && !std::exchange(is_prepared, true) &&
                         sigaltstack(nullptr, &stack) == 0 && stack.ss_flags == SS_DISABLE) {
        stack = page_watch::own_signal_stack();
        if (stack.ss_sp != nullptr) {
            sigaltstack(&stack, nullptr);
        }
    }
}

} // namespace offload::agent::openmp
