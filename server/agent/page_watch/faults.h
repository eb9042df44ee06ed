// The agent's handler of SIGSEGV. It is in place only while some part of the agent expects faults,
// and hands every other fault to the handler that it displaced.
#pragma once

#include <csignal>
#include <cstdint>
#include <ucontext.h>

namespace offload::agent::page_watch {

/// The parts of the agent that expect faults, in the order in which they are asked.
enum class Claimant : uint8_t { sealed_pages, target_region, driver_pages, window, count };

enum class Claim : uint8_t {
    none,    ///< It is the program's own fault, so gdb stops for it.
    handled, ///< The thread can go on.
    passed,  ///< The displaced handler expects the fault, so gdb need not stop.
};

/// Decides whether a fault is the claimant's. It runs in the signal handler, so it must not lock or
/// allocate.
using ClaimTest = Claim (*)(const siginfo_t& info, ucontext_t& context);

/// Call it again whenever the program or a runtime may have installed a handler of its own. Returns
/// false if the handler could not be put in place.
bool expect_faults(Claimant who, ClaimTest test);
void stop_expecting_faults(Claimant who);

} // namespace offload::agent::page_watch
