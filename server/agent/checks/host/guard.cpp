#include "server/agent/checks/host/guard.h"

#include "server/agent/checks/host/instruction.h"
#include "server/agent/checks/host/threads.h"
#include "server/agent/core/debugger.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

namespace offload::agent::checks::guard {

namespace {

constexpr int open_rights = PROT_READ | PROT_WRITE;
constexpr greg_t trap_flag = 0x100;
constexpr int sys_user_dispatch = 2;
constexpr size_t handler_stack_bytes = size_t{512} << 10;
constexpr int steps_per_raise = 5000;
constexpr int steps_per_process = 100000;
constexpr int step_cost_under_gdb = 5;

// The handlers use nothing on the heap, which may be what is protected.
struct Guarded : Range {
    std::atomic<bool> active;
};
std::array<Guarded, max_ranges> all;
std::atomic<size_t> count = 0;
std::atomic<bool> raised = false;
std::atomic<uint64_t> generation = 0;
std::atomic<int> steps_left = 0;
std::atomic<int> steps_ever_left = steps_per_process;
std::atomic<bool> starved = false;
std::atomic<bool> lapsed = false;
std::atomic<bool> sharing = false;
std::atomic_flag changing;
Judge judge = nullptr;
bool (*first_handler)(const siginfo_t&, mcontext_t&) = nullptr;
std::array<struct sigaction, NSIG> previous;

struct ThreadState {
    volatile char selector; ///< Whether the kernel diverts this thread's system calls.
    bool diverts;
    bool has_stack;
    bool in_guard;
    std::array<uintptr_t, 4> stepping;
    size_t stepping_count;
    uint64_t stepping_generation;
    std::pair<uintptr_t, uint64_t> last_stray;
    // Under gdb, a step is made by a copy of the instruction.
    Instruction::Bytes* copy;
    uintptr_t after_copy;
    Instruction::Loan loan;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadState self{};

std::span<Guarded> ranges() {
    return std::span(all).first(raised ? count.load() : 0);
}

void protect(Span pages, int rights) {
    mprotect(reinterpret_cast<void*>(pages.begin), pages.size(), rights);
}

Span page_of(uintptr_t address) {
    return {address / page_size * page_size, (address / page_size * page_size) + page_size};
}

int rights_of(Span page) {
    int rights = open_rights;
    for (const Guarded& range : ranges()) {
        if (range.active && range.pages.overlaps(page)) {
            rights &= range.allows_reads ? PROT_READ : PROT_NONE;
        }
    }
    return rights;
}

void set_shared_pages(bool open) {
    for (const Guarded& range : ranges()) {
        if (range.shared_page) {
            protect(range.pages, open_rights);
        }
    }
    for (const Guarded& range : open ? std::span<Guarded>() : ranges()) {
        if (range.shared_page && range.active) {
            protect(range.pages, rights_of(range.pages));
        }
    }
}

void give_up(Span page) {
    lapsed = true;
    for (Guarded& range : ranges()) {
        if (range.shared_page && range.pages.overlaps(page)) {
            range.active = false;
        }
    }
    set_shared_pages(false);
    protect(page, open_rights);
}

/// Lets the handler make system calls, and leaves errno as it was.
class Handling {
public:
    Handling() { self.selector = SYSCALL_DISPATCH_FILTER_ALLOW; }
    Handling(const Handling&) = delete;
    Handling& operator=(const Handling&) = delete;
    ~Handling() {
        errno = error_;
        self.selector = selector_;
    }
    void stop_diverting() { selector_ = SYSCALL_DISPATCH_FILTER_ALLOW; }

private:
    char selector_ = self.selector;
    int error_ = errno;
};

void pass_on(int signal, siginfo_t* info, void* context) {
    const struct sigaction& action = previous.at(signal);
    if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) {
        (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(signal, info, context)
                                            : action.sa_handler(signal);
        return;
    }
    sigaction(signal, &action, nullptr);
    debugger::signal(Signal::crashes);
    if (signal != SIGSEGV || info->si_code <= 0 || info->si_code == SI_KERNEL) {
        ::raise(signal);
    }
}

void end_step() {
    for (const uintptr_t page :
         std::span(self.stepping).first(std::exchange(self.stepping_count, 0))) {
        if (self.stepping_generation == generation) {
            protect(page_of(page), rights_of(page_of(page)));
        }
    }
}

bool is_in_copy(const mcontext_t& machine) {
    return machine.gregs[REG_RIP] - reinterpret_cast<uintptr_t>(self.copy) < sizeof *self.copy &&
           self.copy != nullptr;
}

/// gdb would take a single step's trap for its own. Returns false if it is stepping here itself.
bool step_by_copy(mcontext_t& machine) {
    const auto pc = static_cast<uintptr_t>(machine.gregs[REG_RIP]);
    if (is_in_copy(machine)) {
        return true;
    }
    if (self.copy == nullptr) {
        void* memory =
            mmap(nullptr, page_size, open_rights | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        self.copy = memory != MAP_FAILED ? static_cast<Instruction::Bytes*>(memory) : nullptr;
    }
    const auto instruction = Instruction::decode(reinterpret_cast<const void*>(pc), pc);
    if (self.copy == nullptr || !instruction || instruction->first_byte() == breakpoint_byte) {
        return false;
    }
    if (instruction->is_branch()) {
        set_shared_pages(true);
        instruction->take_branch(machine);
        set_shared_pages(false);
        end_step();
        return true;
    }
    self.loan = instruction->copy_with_trap(*self.copy, machine);
    self.after_copy = instruction->next();
    machine.gregs[REG_RIP] = reinterpret_cast<greg_t>(self.copy);
    return true;
}

void end_copy(mcontext_t& machine) {
    if (self.loan.index >= 0) {
        machine.gregs[self.loan.index] = self.loan.value;
    }
    machine.gregs[REG_RIP] = static_cast<greg_t>(self.after_copy);
    end_step();
}

void step(Span page, ucontext_t& context) {
    const bool under_gdb = debugger::state().attached_pid != 0;
    const bool may_step = self.stepping_count < self.stepping.size() && --steps_left >= 0;
    if (may_step) {
        steps_ever_left -= under_gdb ? step_cost_under_gdb : 1;
    }
    if (!may_step || steps_ever_left < 0) {
        starved = starved || steps_ever_left < 0;
        return give_up(page);
    }
    protect(page, open_rights);
    self.stepping.at(self.stepping_count++) = page.begin;
    self.stepping_generation = generation;
    if (!under_gdb) {
        context.uc_mcontext.gregs[REG_EFL] |= trap_flag;
    } else if (!step_by_copy(context.uc_mcontext)) {
        self.stepping_count = 0;
        give_up(page);
    }
}

void carry_out(Verdict verdict, Guarded& range, Span page, ucontext_t& context) {
    if (verdict == Verdict::open_range) {
        for (Guarded& part : ranges()) {
            if (part.bytes.begin == range.bytes.begin) {
                part.active = false;
                protect(part.pages, open_rights);
            }
        }
        set_shared_pages(false);
    } else if (verdict == Verdict::step || range.shared_page) {
        step(page, context);
    } else {
        protect(page, verdict == Verdict::open_page ? open_rights : PROT_READ);
    }
}

void on_fault(int signal, siginfo_t* info, void* data) {
    const Handling handling;
    auto& context = *static_cast<ucontext_t*>(data);
    if (info->si_code == SI_KERNEL && is_in_copy(context.uc_mcontext)) {
        return end_copy(context.uc_mcontext);
    }
    if (first_handler != nullptr && first_handler(*info, context.uc_mcontext)) {
        return;
    }
    const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
    const Span page = page_of(address);
    Guarded* hit = nullptr;
    for (Guarded& range : info->si_code == SEGV_ACCERR ? ranges() : std::span<Guarded>()) {
        if (range.active && range.pages.overlaps(page) &&
            (hit == nullptr || range.bytes.overlaps({address, address + 1}))) {
            hit = &range;
        }
    }
    if (hit == nullptr) {
        // Another thread may have lowered the guard since. If not, the same fault comes again.
        const std::pair stray(address, generation.load());
        if (info->si_code != SEGV_ACCERR ||
            (std::exchange(self.last_stray, stray) == stray && !changing.test())) {
            pass_on(signal, info, data);
        }
    } else if (has_runtime_mark(context.uc_sigmask)) {
        give_up(page);
    } else if (self.in_guard || !hit->bytes.overlaps({address, address + 1})) {
        step(page, context);
    } else {
        const uint64_t before = generation;
        const auto& registers = context.uc_mcontext.gregs;
        set_shared_pages(true);
        const Verdict verdict = judge(address, (registers[REG_ERR] & 2) != 0, registers[REG_RIP]);
        if (generation == before) {
            set_shared_pages(false);
            std::for_each_n(self.stepping.begin(), self.stepping_count,
                            [](uintptr_t open) { protect(page_of(open), open_rights); });
            carry_out(verdict, *hit, page, context);
        }
    }
}

void on_step(int signal, siginfo_t* info, void* data) {
    const Handling handling;
    if (self.stepping_count == 0) {
        return pass_on(signal, info, data);
    }
    static_cast<ucontext_t*>(data)->uc_mcontext.gregs[REG_EFL] &= ~trap_flag;
    end_step();
}

/// Whether the call does the same from a signal handler, and leaves the mappings as they are.
bool is_plain(long call, const mcontext_t& machine) {
    if (call == SYS_mmap || call == SYS_brk) {
        return call == SYS_mmap
                   ? (machine.gregs[REG_R10] & MAP_FIXED) == 0
                   : machine.gregs[REG_RDI] == 0 || machine.gregs[REG_RDI] >= syscall(SYS_brk, 0);
    }
    const greg_t operation = machine.gregs[REG_RSI] & FUTEX_CMD_MASK;
    if (call == SYS_futex) {
        return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
    }
    constexpr auto plain = std::to_array<long>(
        {SYS_read,       SYS_write,       SYS_pread64,   SYS_pwrite64,        SYS_readv,
         SYS_writev,     SYS_openat,      SYS_close,     SYS_lseek,           SYS_fstat,
         SYS_newfstatat, SYS_ioctl,       SYS_nanosleep, SYS_clock_nanosleep, SYS_clock_gettime,
         SYS_getrusage,  SYS_sched_yield, SYS_getpid,    SYS_gettid,          SYS_getrandom,
         SYS_poll});
    return std::ranges::find(plain, call) != plain.end();
}

void on_system_call(int signal, siginfo_t* info, void* data) {
    Handling handling;
    if (info->si_code != sys_user_dispatch) {
        return pass_on(signal, info, data);
    }
    auto& registers = static_cast<ucontext_t*>(data)->uc_mcontext.gregs;
    const uint64_t before = generation;
    set_shared_pages(true);
    const bool wakes =
        info->si_syscall == SYS_futex && (registers[REG_RSI] & FUTEX_CMD_MASK) == FUTEX_WAKE;
    if (wakes || is_plain(info->si_syscall, static_cast<ucontext_t*>(data)->uc_mcontext)) {
        const long result =
            syscall(info->si_syscall, registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                    registers[REG_R10], registers[REG_R8], registers[REG_R9]);
        registers[REG_RAX] = result == -1 ? -errno : result;
        // A thread that has woken would make calls that are not diverted.
        if (!wakes || result == 0) {
            return generation == before ? set_shared_pages(false) : void();
        }
    } else {
        registers[REG_RAX] = info->si_syscall;
        registers[REG_RIP] -= 2;
    }
    for (Guarded& range : ranges()) {
        range.active = range.active && !range.shared_page;
    }
    lapsed = true;
    handling.stop_diverting();
}

/// Again each time, since runtimes and programs install handlers of their own.
void install(int signal, void (*handler)(int, siginfo_t*, void*)) {
    struct sigaction ours{};
    ours.sa_sigaction = handler;
    ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
    struct sigaction found{};
    sigaction(signal, &ours, &found);
    if (found.sa_sigaction != handler) {
        previous.at(signal) = found;
        debugger::signal(Signal::guards_memory);
    }
}

void give_thread_a_stack() {
    stack_t stack{};
    if (std::exchange(self.has_stack, true) || sigaltstack(nullptr, &stack) != 0 ||
        stack.ss_size >= handler_stack_bytes) {
        return;
    }
    stack = {mmap(nullptr, handler_stack_bytes, open_rights,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0),
             0, handler_stack_bytes};
    if (stack.ss_sp != MAP_FAILED) {
        sigaltstack(&stack, nullptr);
    }
}

/// Keeps threads from changing the guard at once.
class Change {
public:
    Change() {
        self.in_guard = true;
        self.selector = SYSCALL_DISPATCH_FILTER_ALLOW;
        while (changing.test_and_set()) {
            sched_yield();
        }
        ++generation;
    }
    Change(const Change&) = delete;
    Change& operator=(const Change&) = delete;
    ~Change() {
        changing.clear();
        self.in_guard = false;
    }
};

} // namespace

bool can_share_pages() {
    if (!self.diverts) {
        // Returning from a handler is a system call too, made from this one place in libc.
        install(SIGSYS, on_system_call);
        struct sigaction ours{};
        sigaction(SIGSYS, nullptr, &ours);
        self.diverts = prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, ours.sa_restorer, 16,
                             &self.selector) == 0;
        give_thread_a_stack();
    }
    return self.diverts;
}

void prepare(std::span<const Range> wanted, Judge new_judge) {
    lower();
    const Change change;
    judge = new_judge;
    count = 0;
    // The kernel writes to the thread's own block, which may lie just above its stack.
    const Span own_block{reinterpret_cast<uintptr_t>(&self) - page_size,
                         pthread_self() + page_size};
    for (const Range& range : wanted.first(std::min(wanted.size(), max_ranges))) {
        if (!range.shared_page || (self.diverts && !range.pages.overlaps(own_block))) {
            static_cast<Range&>(all.at(count)) = range;
            all.at(count++).active = true;
        }
    }
    if (count > 0) {
        install(SIGSEGV, on_fault);
        install(SIGTRAP, on_step);
        give_thread_a_stack();
    }
}

void look_first(bool (*handler)(const siginfo_t&, mcontext_t&)) {
    first_handler = handler;
    install(SIGSEGV, on_fault);
}

void raise() {
    if (count == 0) {
        return;
    }
    static const int registered = pthread_atfork(nullptr, nullptr, [] {
        changing.clear();
        self.diverts = false;
        lower();
    });
    static_cast<void>(registered);
    const Change change;
    raised = true;
    lapsed = false;
    steps_left = steps_per_raise;
    for (const Guarded& range : ranges()) {
        sharing = sharing || range.shared_page;
        const int rights = range.allows_reads ? PROT_READ : PROT_NONE;
        protect(range.pages, range.shared_page ? rights_of(range.pages) : rights);
    }
    self.selector =
        sharing && self.diverts ? SYSCALL_DISPATCH_FILTER_BLOCK : SYSCALL_DISPATCH_FILTER_ALLOW;
}

void lower() {
    if (count == 0 && self.selector == SYSCALL_DISPATCH_FILTER_ALLOW) {
        return;
    }
    const Change change;
    for (Guarded& range : ranges()) {
        protect(range.pages, open_rights);
        range.active = false;
    }
    raised = false;
    sharing = false;
    count = 0;
}

bool shares_pages() {
    return sharing;
}

bool has_lapsed() {
    return lapsed;
}

bool ran_out_of_steps() {
    return starved;
}

} // namespace offload::agent::checks::guard
