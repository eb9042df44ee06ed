#include "server/agent/page_watch/signals.h"

#include "server/agent/page_watch/pages.h"

#include <gnu/libc-version.h>
#include <link.h>
#include <span>
#include <sys/auxv.h>

namespace offload::agent::page_watch {

namespace {

constexpr size_t signal_stack_bytes = size_t{512} << 10;

Span segment_holding(uintptr_t address) noexcept {
    Span found{address, address};
    dl_iterate_phdr(
        [](dl_phdr_info* object, size_t, void* data) {
            Span& found = *static_cast<Span*>(data);
            for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
                const uintptr_t begin = object->dlpi_addr + segment.p_vaddr;
                if (const Span span{begin, begin + segment.p_memsz};
                    segment.p_type == PT_LOAD && span.holds(found.begin)) {
                    found = span;
                    return 1;
                }
            }
            return 0;
        },
        &found);
    return found;
}

// These are looked up when the agent is loaded, since a handler must not ask the dynamic loader.
const Span c_library = segment_holding(reinterpret_cast<uintptr_t>(&gnu_get_libc_version));
const Span executable = segment_holding(getauxval(AT_ENTRY));

} // namespace

void deliver_again(const siginfo_t& info) {
    // A page fault happens again by itself, when its instruction does.
    if (info.si_signo == SIGSEGV && info.si_code > 0 && info.si_code != SI_KERNEL) {
        return;
    }
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, info.si_signo);
    pthread_sigmask(SIG_BLOCK, &one, nullptr);
    syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), info.si_signo, &info);
}

void uninstall(int signal, Handler ours, const struct sigaction& before) {
    struct sigaction current{};
    if (sigaction(signal, nullptr, &current) == 0 && current.sa_sigaction == ours) {
        sigaction(signal, &before, nullptr);
    }
}

stack_t own_signal_stack() {
    struct Stack {
        void* memory = mmap(nullptr, signal_stack_bytes, all_rights,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);

        Stack() = default;
        Stack(const Stack&) = delete;
        Stack& operator=(const Stack&) = delete;
        ~Stack() {
            // The main thread still makes API calls after its thread-local variables have gone.
            if (gettid() == getpid() || memory == MAP_FAILED) {
                return;
            }
            if (stack_t current{}; sigaltstack(nullptr, &current) == 0 && current.ss_sp == memory) {
                current.ss_flags = SS_DISABLE;
                sigaltstack(&current, nullptr);
            }
            munmap(memory, signal_stack_bytes);
            *static_cast<void* volatile*>(&memory) = MAP_FAILED;
        }
    };
    thread_local Stack stack;
    return {stack.memory != MAP_FAILED ? stack.memory : nullptr, 0, signal_stack_bytes};
}

bool is_in_c_library(uintptr_t pc) {
    return c_library.holds(pc);
}

bool is_in_executable(uintptr_t pc) {
    return executable.holds(pc);
}

} // namespace offload::agent::page_watch
