#include "server/agent/page_watch/window.h"

#include "server/agent/page_watch/borrowed_signals.h"
#include "server/agent/page_watch/faults.h"
#include "server/agent/page_watch/pages.h"
#include "server/agent/page_watch/sealed_pages.h"
#include "server/agent/page_watch/sleepers.h"
#include "server/agent/page_watch/stepper.h"
#include "server/agent/page_watch/system_call.h"
#include "server/agent/page_watch/watched_ranges.h"
#include "server/agent/session/debugger.h"
#include "server/base/thread_mark.h"

#include <atomic>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <utility>

// These are in window.S.
extern "C" {
void offload_window_enter();
void offload_window_call();
void offload_window_test();
void offload_window_trap();
/// This is 1 while our handler of SIGSEGV is installed. window.S traps only then.
std::atomic<int> offload_window_traps = 0;
}

namespace offload::agent::page_watch::window {

namespace {

// Linux defines these two constants, but the C library's headers do not.
constexpr int sys_user_dispatch = 2;
constexpr int ss_autodisarm = static_cast<int>(1U << 31);

// A step costs two signals, and far more under gdb.
constexpr int steps_per_window = 5000;
constexpr int steps_per_process = 100000;
constexpr int step_cost_under_gdb = 5;
/// A signal's frame and its handler may need this much room below a thread's stack pointer.
constexpr uint64_t stack_in_use = 16 * page_size;

/// While a window is `paused`, our handlers are installed but the pages are not protected.
enum class Phase : uint8_t { closed, prepared, paused, open };

struct Thread {
    volatile char selector; ///< The system reads it, to decide whether to trap a system call.
    bool has_our_stack;
    stack_t own_stack;
    Stepper stepper;
    std::array<uintptr_t, 4> stepped_pages;
    size_t stepped_count;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local Thread self{};

// The handlers use nothing on the heap, because the heap's pages may be among the protected ones.
std::atomic_flag busy;
std::atomic<Phase> phase = Phase::closed;
std::atomic<Gap> gap = Gap::none;
Thread* owner = nullptr;
bool is_forced = false;
bool has_partner = false;
Watcher current_watcher;
WatchedRanges watched;
BorrowedSignals signals;
std::array<uintptr_t, 1024> futexes; ///< The futexes that the other threads sleep on.
size_t futex_count = 0;
int steps_left = 0;
int process_steps_left = steps_per_process;

/// Gives one thread at a time the state above. A signal handler may wait for its turn, because the
/// wait always ends: the holder has all signals blocked, and neither locks nor allocates.
class Turn {
public:
    Turn() {
        while (busy.test_and_set()) {
            sched_yield();
        }
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { busy.clear(); }
};

/// Takes a turn outside a handler. `work` must not lock or allocate. A fault is fatal while signals
/// are blocked, so the thread that owns an open window must not call this.
template <typename Work> auto with_turn(Work work) {
    struct Blocked {
        sigset_t before{};
        Blocked() {
            sigset_t all;
            sigfillset(&all);
            pthread_sigmask(SIG_BLOCK, &all, &before);
        }
        Blocked(const Blocked&) = delete;
        Blocked& operator=(const Blocked&) = delete;
        ~Blocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    } const blocked;
    const Turn turn;
    return work();
}

void note_gap(Gap cause) {
    Gap none = Gap::none;
    gap.compare_exchange_strong(none, cause);
}

void pause() {
    if (phase == Phase::open) {
        watched.unprotect_all();
        owner->selector = SYSCALL_DISPATCH_FILTER_ALLOW;
        phase = Phase::paused;
    }
}

/// `context` is null outside a handler.
void shut(ucontext_t* context) {
    pause();
    phase = Phase::closed;
    signals.return_others();
    // A trap may be about to reach the window's owner, so only the owner restores the handlers of
    // SIGSEGV, SIGTRAP and SIGSYS.
    if (owner == &self) {
        signals.return_traps();
        offload_window_traps = 0;
    }
    if (std::exchange(self.has_our_stack, false)) {
        prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0);
        // The return from a handler sets the signal stack, to the one in its context.
        if (context != nullptr) {
            context->uc_stack = self.own_stack;
        } else {
            sigaltstack(&self.own_stack, nullptr);
        }
    }
    if (context != nullptr) {
        mcontext_t& machine = context->uc_mcontext;
        self.stepper.finish(machine);
        self.stepped_count = 0;
        // The thread may be in window.S, having read offload_window_traps but not yet trapped. Our
        // handler may be gone now, so make it read the flag again.
        if (const auto test = reinterpret_cast<uintptr_t>(&offload_window_test);
            test < pc_of(machine) &&
            pc_of(machine) <= reinterpret_cast<uintptr_t>(&offload_window_trap)) {
            machine.gregs[REG_RIP] = static_cast<greg_t>(test);
        }
    }
}

void shut_for(Gap cause, ucontext_t& context) {
    if (phase != Phase::closed && !watched.is_empty()) {
        note_gap(cause);
    }
    shut(&context);
}

void resume() {
    watched.protect_all();
    for (const uintptr_t page : std::span(self.stepped_pages).first(self.stepped_count)) {
        set_rights(page_of(page), all_rights);
    }
    phase = Phase::open;
}

void report_finding(ucontext_t& context) {
    shut(&context);
    unseal();
    current_watcher.report_soon(context.uc_mcontext);
}

void end_step(mcontext_t& machine) {
    self.stepper.finish(machine);
    for (const uintptr_t page :
         std::span(self.stepped_pages).first(std::exchange(self.stepped_count, 0))) {
        if (phase == Phase::open) {
            watched.protect_page(page_of(page));
        }
    }
}

void step(Span page, mcontext_t& machine) {
    process_steps_left -= debugger::state().attached_pid != 0 ? step_cost_under_gdb : 1;
    const bool may_step = --steps_left >= 0 && process_steps_left >= 0 &&
                          self.stepped_count < self.stepped_pages.size();
    const auto start = may_step ? self.stepper.start(machine) : Stepper::Start::impossible;
    if (start == Stepper::Start::started) {
        self.stepped_pages[self.stepped_count++] = page.begin;
        set_rights(page, all_rights);
        return;
    }
    watched.unprotect_all();
    if (start == Stepper::Start::is_branch) {
        Stepper::take_branch(machine);
    } else {
        note_gap(may_step ? Gap::interrupted : Gap::too_many_steps);
        watched.drop_pages(page);
    }
    resume();
}

void on_page_fault(uintptr_t address, ucontext_t& context) {
    mcontext_t& machine = context.uc_mcontext;
    if (watched.has_byte(address)) {
        // The watcher's own data may be on the protected pages.
        watched.unprotect_all();
        const Verdict verdict =
            current_watcher.judge({{address, address + 1}, is_write(machine), pc_of(machine)});
        if (verdict == Verdict::finding) {
            return report_finding(context);
        }
        if (verdict == Verdict::unwatched) {
            watched.drop_with_byte(address);
            return resume();
        }
        resume();
    }
    step(page_of(address), machine);
}

bool keeps_window(const SystemCall& call) {
    if (const auto futex = call.woken_futex()) {
        return is_forced || std::ranges::count(std::span(futexes).first(futex_count), *futex) == 0;
    }
    const auto unmapped = call.unmapped();
    return unmapped ? !watched.has_page_in(*unmapped) : call.is_plain();
}

void on_system_call(const SystemCall& call, ucontext_t& context) {
    const bool was_open = phase == Phase::open && owner == &self;
    pause();
    if (was_open && call.any_buffer([](const Access& access) {
            return current_watcher.judge(access) == Verdict::finding;
        })) {
        call.repeat();
        report_finding(context);
    } else if (was_open && keeps_window(call)) {
        call.repeat_at(offload_window_call);
    } else {
        call.repeat();
        shut_for(Gap::interrupted, context);
    }
}

/// Returns false if the window did not cause the signal.
bool on_own_signal(const siginfo_t& info, ucontext_t& context) {
    mcontext_t& machine = context.uc_mcontext;
    const auto address = reinterpret_cast<uintptr_t>(info.si_addr);
    if (info.si_signo == SIGSYS && info.si_code == sys_user_dispatch) {
        on_system_call({info, machine}, context);
    } else if (self.stepper.is_end(info, machine)) {
        end_step(machine);
    } else if (info.si_signo == SIGSEGV && info.si_code == SI_KERNEL &&
               pc_of(machine) == reinterpret_cast<uintptr_t>(&offload_window_trap)) {
        ++machine.gregs[REG_RIP];
        if (phase == Phase::paused && owner == &self) {
            resume();
        } else {
            shut_for(Gap::interrupted, context);
        }
    } else if (info.si_signo == SIGSEGV && info.si_code == SEGV_ACCERR && phase == Phase::open &&
               watched.has_page_in(page_of(address)) &&
               (owner == &self || !has_runtime_mark(context.uc_sigmask))) {
        on_page_fault(address, context);
    } else {
        return false;
    }
    return true;
}

void on_signal(int signal, siginfo_t* info, void* data) {
    self.selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    {
        const KeptErrno error;
        const Turn turn;
        auto& context = *static_cast<ucontext_t*>(data);
        if (!on_own_signal(*info, context)) {
            const bool was_closed = phase == Phase::closed;
            shut_for(Gap::interrupted, context);
            // This signal is the program's own. It would come straight back to us if we waited for
            // the window's owner to restore the handler.
            if (was_closed && BorrowedSignals::is_trap(signal)) {
                signals.force_back(signal);
                offload_window_traps = 0;
            }
            deliver_again(*info);
        }
        if (phase == Phase::open && owner == &self) {
            self.selector = SYSCALL_DISPATCH_FILTER_BLOCK;
        }
    }
}

/// Stops watching the pages that Linux may touch without a system call that we could trap. They
/// hold this thread's control block, the sleepers' futexes, which Linux reads when a sleeper is
/// stopped and continued, and their stacks, which it writes when a signal comes.
void spare_vital_pages(const std::vector<Sleeper>& sleepers) {
    const auto spare = [](Span span) {
        if (watched.has_page_in(span)) {
            note_gap(Gap::vital_page);
            watched.drop_pages(pages_of(span));
        }
    };
    spare({reinterpret_cast<uintptr_t>(&self), pthread_self() + page_size});
    futex_count = 0;
    for (const Sleeper& sleeper : sleepers) {
        futexes[futex_count++] = sleeper.futex;
        spare({sleeper.futex, sleeper.futex + sizeof(uint32_t)});
        spare({sleeper.stack_pointer - stack_in_use, sleeper.stack_pointer + 1});
    }
}

Gap take_over_signals(stack_t stack) {
    // This flag lets a handler that runs on our stack restore the program's signal stack.
    stack.ss_flags = ss_autodisarm;
    if (stack.ss_sp == nullptr || sigaltstack(&stack, &self.own_stack) != 0) {
        return Gap::unsupported;
    }
    self.has_our_stack = true;
    signals.borrow(on_signal);
    offload_window_traps = 1;
    phase = Phase::paused;
    // Returning from a handler is a system call too, and must not be trapped. It is always made
    // from one place in the C library, so we exempt that place.
    struct sigaction ours{};
    sigaction(SIGSYS, nullptr, &ours);
    constexpr size_t restorer_bytes = 16;
    if (!is_in_c_library(reinterpret_cast<uintptr_t>(ours.sa_restorer))) {
        return Gap::unsupported;
    }
    return prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, ours.sa_restorer, restorer_bytes,
                 &self.selector) == 0
               ? Gap::none
               : Gap::unsupported;
}

/// Leaves the window paused if it returns no gap, unless it has been closed meanwhile.
Gap try_to_open() {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    if (std::ranges::any_of(std::array{SIGSEGV, SIGTRAP, SIGSYS},
                            [&](int signal) { return sigismember(&mask, signal) == 1; })) {
        return Gap::blocked_signals;
    }
    // This tells gdb to let our faults through, and to stop for a real one.
    if (debugger::attached()) {
        expect_faults(Claimant::window, nullptr);
    }
    const auto sleepers = is_forced ? std::vector<Sleeper>() : await_sleepers();
    if (!sleepers || sleepers->size() > futexes.size()) {
        return Gap::busy_threads;
    }
    if (has_partner) {
        return Gap::partner;
    }
    // The first call on a thread allocates, which is not allowed during a turn.
    const stack_t stack = own_signal_stack();
    const Gap obstacle = with_turn([&] {
        if (phase != Phase::prepared || owner != &self) {
            return Gap::interrupted;
        }
        spare_vital_pages(*sleepers);
        return take_over_signals(stack);
    });
    return obstacle == Gap::none && !is_forced && find_sleepers() != sleepers ? Gap::busy_threads
                                                                              : obstacle;
}

} // namespace

void prepare(std::span<const Range> ranges, Watcher watcher, const MemoryMap& map, bool insists) {
    close();
    const bool shares_memory = !insists && map.has_partner();
    with_turn([&] {
        if (!watched.assign(ranges)) {
            note_gap(Gap::too_many_steps);
        }
        if (process_steps_left < 0) {
            return note_gap(ranges.empty() ? Gap::none : Gap::too_many_steps);
        }
        // The previous owner will be asleep before this window opens, so no trap can still reach
        // it.
        owner = &self;
        is_forced = insists;
        has_partner = shares_memory;
        current_watcher = watcher;
        steps_left = steps_per_window;
        phase = Phase::prepared;
    });
}

void open() {
    if (phase != Phase::prepared || owner != &self) {
        return;
    }
    Gap obstacle = Gap::unsupported;
    try {
        obstacle = try_to_open();
    } catch (const std::exception& error) {
        debugger::remark(std::string("the host's accesses are not watched: ") + error.what());
    }
    if (obstacle == Gap::none) {
        return offload_window_enter();
    }
    if (!watched.is_empty()) {
        note_gap(obstacle);
    }
    close();
}

void close() {
    if (phase == Phase::closed && !self.has_our_stack) {
        return;
    }
    // This thread's stack may be on a protected page, where a fault with all signals blocked would
    // be fatal. So a handler has to close the window first.
    if (self.selector == SYSCALL_DISPATCH_FILTER_BLOCK) {
        const Gap before = gap;
        // SystemCall::is_plain does not list getppid, so trapping it closes the window.
        syscall(SYS_getppid);
        gap = before;
    }
    with_turn([] { shut(nullptr); });
}

bool is_open() {
    return phase == Phase::open || phase == Phase::paused;
}

Gap take_gap() {
    return gap.exchange(Gap::none);
}

std::string describe(Gap cause) {
    switch (cause) {
    case Gap::busy_threads:
        return "another thread was awake, or could wake by itself";
    case Gap::partner:
        return "the program shares memory with another process or with the system";
    case Gap::blocked_signals:
        return "the thread blocks SIGSEGV, SIGTRAP or SIGSYS";
    case Gap::vital_page:
        return "its page also holds data that a thread needs at all times";
    case Gap::interrupted:
        return "a signal, a system call or a debugger's step ended the watch";
    case Gap::too_many_steps:
        return "the host did too much other work on the same pages";
    default:
        return "the system does not allow it (it takes Linux 5.11)";
    }
}

} // namespace offload::agent::page_watch::window
