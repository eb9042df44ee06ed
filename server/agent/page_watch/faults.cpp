#include "server/agent/page_watch/faults.h"

#include "server/agent/page_watch/signals.h"
#include "server/agent/session/debugger.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <span>
#include <utility>

namespace offload::agent::page_watch {

namespace {

// A handler that is installed over ours may pass faults back to ours. If we then installed the same
// function again and passed faults to that handler, the two would call each other for ever. So we
// have several entry points, called links, and each passes faults to one displaced handler.
constexpr size_t max_links = 32;

std::array<std::atomic<ClaimTest>, static_cast<size_t>(Claimant::count)> tests;
std::array<struct sigaction, max_links> displaced;
size_t link_count = 0;
std::atomic<size_t> top_link = 0;
/// Whether gdb has been told to let SIGSEGV through.
std::atomic<bool> gdb_passes = false;
/// Protects the installation of the links. No signal handler takes it.
std::mutex installing;

bool is_debugged() {
    return debugger::state().attached_pid != 0;
}

void have_gdb_pass_faults() {
    if (is_debugged() && !gdb_passes.exchange(true)) {
        debugger::signal(Signal::protects_pages);
    }
}

void pass_on(const struct sigaction& action, siginfo_t* info, void* context) {
    if (!has_handler(action)) {
        // SIG_IGN ignores a SIGSEGV that a process sent, but a real fault still ends the program.
        if (action.sa_handler == SIG_DFL || info->si_code > 0) {
            sigaction(SIGSEGV, &action, nullptr);
            deliver_again(*info);
        }
        return;
    }
    // The program's handler may repair the fault, and then gdb must let our own faults pass again.
    have_gdb_pass_faults();
    if ((action.sa_flags & SA_RESETHAND) != 0) {
        const struct sigaction default_action{};
        sigaction(SIGSEGV, &default_action, nullptr);
    }
    if ((action.sa_flags & SA_SIGINFO) != 0) {
        action.sa_sigaction(SIGSEGV, info, context);
    } else {
        action.sa_handler(SIGSEGV);
    }
}

Claim ask_claimants(const siginfo_t& info, ucontext_t& context) {
    const KeptErrno error;
    for (const std::atomic<ClaimTest>& slot : tests) {
        const ClaimTest test = slot;
        if (const Claim claim = test != nullptr ? test(info, context) : Claim::none;
            claim != Claim::none) {
            return claim;
        }
    }
    return Claim::none;
}

void on_fault(size_t link, siginfo_t* info, void* context) {
    const Claim claim = ask_claimants(*info, *static_cast<ucontext_t*>(context));
    if (claim == Claim::none && link == top_link && gdb_passes.exchange(false)) {
        // gdb let this real crash pass without stopping. Tell it to stop, and repeat the fault.
        debugger::signal(Signal::crashes);
        deliver_again(*info);
    } else if (claim != Claim::handled) {
        pass_on(displaced[link], info, context);
    }
}

template <size_t Link> void handle_fault(int /*signal*/, siginfo_t* info, void* context) {
    on_fault(Link, info, context);
}

template <size_t... Links> constexpr auto entry_points(std::index_sequence<Links...> /*links*/) {
    return std::array<Handler, max_links>{handle_fault<Links>...};
}
constexpr auto link_entries = entry_points(std::make_index_sequence<max_links>());

bool install() {
    struct sigaction found{};
    sigaction(SIGSEGV, nullptr, &found);
    if (const auto* ours = std::ranges::find(link_entries, found.sa_sigaction);
        ours != link_entries.end()) {
        top_link = ours - link_entries.begin();
        return true;
    }
    const auto known = std::span(displaced).first(link_count);
    const auto link = static_cast<size_t>(
        std::ranges::find(known, found.sa_sigaction,
                          [](const struct sigaction& action) { return action.sa_sigaction; }) -
        known.begin());
    if (link == max_links) {
        return false;
    }
    link_count = std::max(link_count, link + 1);
    displaced[link] = found;
    top_link = link;
    // The displaced handler is called from ours, so ours takes its mask and its choice of stack.
    struct sigaction action = found;
    action.sa_sigaction = link_entries[link];
    action.sa_flags = (found.sa_flags | SA_SIGINFO) & ~static_cast<int>(SA_RESETHAND);
    action.sa_flags |= !has_handler(found) || is_debugged() ? SA_ONSTACK : 0;
    return sigaction(SIGSEGV, &action, nullptr) == 0;
}

/// gdb hears of a crash only from the handler, which has to run even when the stack has overflowed.
void ensure_signal_stack() {
    if (stack_t stack{}; sigaltstack(nullptr, &stack) == 0 && stack.ss_flags == SS_DISABLE) {
        stack = own_signal_stack();
        if (stack.ss_sp != nullptr) {
            sigaltstack(&stack, nullptr);
        }
    }
}

} // namespace

bool expect_faults(Claimant who, ClaimTest test) {
    const std::scoped_lock lock(installing);
    if (!install()) {
        return false;
    }
    tests.at(static_cast<size_t>(who)) = test;
    if (is_debugged()) {
        ensure_signal_stack();
        have_gdb_pass_faults();
    }
    return true;
}

void stop_expecting_faults(Claimant who) {
    if (tests.at(static_cast<size_t>(who)).exchange(nullptr) == nullptr) {
        return;
    }
    const std::scoped_lock lock(installing);
    // Under gdb the handler stays, since each change there costs a stop of the whole program.
    if (!is_debugged() &&
        std::ranges::all_of(tests, [](const auto& test) { return test == nullptr; })) {
        uninstall(SIGSEGV, link_entries[top_link], displaced[top_link]);
    }
}

} // namespace offload::agent::page_watch
