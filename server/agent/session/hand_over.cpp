#include "server/agent/session/hand_over.h"

#include "server/agent/session/analysis.h"
#include "server/agent/session/debugger.h"
#include "server/contracts/locations.h"

#include <csignal>
#include <sys/prctl.h>
#include <thread>
#include <unistd.h>

namespace offload::agent {

void ask_for_debugger() noexcept try {
    using namespace std::chrono_literals;
    const Path& directory = debugger::run_directory();
    if (directory.empty() || debugger::attached() || !is_of_interest()) {
        return;
    }
    // Several processes may ask at once, but only one of them can rename the launcher's file.
    const Path claim = directory / (run_file::claim_prefix + std::to_string(getpid()));
    if (std::rename((directory / run_file::launcher).c_str(), claim.c_str()) != 0) {
        return;
    }
    const Strings processes = split(read_file(claim));
    prctl(PR_SET_PTRACER, parse_number(processes.at(1)).value_or(0));
    if (kill(static_cast<pid_t>(parse_number(processes.at(0)).value()), hand_over_signal) != 0) {
        return;
    }
    // gdb removes the claim once it has attached.
    for (auto waited = 0ms; file_exists(claim) && waited < 60s; waited += 5ms) {
        std::this_thread::sleep_for(5ms);
    }
    debugger::greet();
} catch (const std::exception&) { // NOLINT(bugprone-empty-catch): gdb explains the miss at the end.
}

} // namespace offload::agent
