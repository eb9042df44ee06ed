#include "client/openmp.h"

#include "server/contracts/locations.h"
#include "server/preflight/gather/gather.h"
#include "server/results/sanitizer.h"

#include <algorithm>
#include <unistd.h>

namespace offload::client {

using preflight::OpenMpBuild;

bool launches_openmp(const preflight::Program& launcher, const Strings& arguments) {
    constexpr size_t max_script_bytes = 1 << 16;
    Strings words = split(join(arguments, " "));
    if (!launcher.interpreter.empty()) {
        std::ranges::copy(
            split(try_read_file(launcher.path).value_or("").substr(0, max_script_bytes),
                  " \t\r\n\"';&|()"),
            std::back_inserter(words));
    }
    return !launcher.offloads() && std::ranges::any_of(words, [](const std::string& word) {
        return preflight::runs_on_cpu(preflight::openmp_build_of(word));
    });
}

void set_up_openmp(const preflight::Facts& facts, Setup& setup) {
    const OpenMpBuild build = facts.program.openmp_build;
    // GCC's programs are left out, because libgomp refuses to run if offloading is mandatory and it
    // has no device.
    if (build == OpenMpBuild::intel ||
        (facts.request.device == preflight::DeviceChoice::cpu && build != OpenMpBuild::gnu)) {
        setup.environment["OMP_TARGET_OFFLOAD"] = "MANDATORY";
        setup.environment["LIBOMPTARGET_DEVICETYPE"] = "cpu";
    }
    if (build == OpenMpBuild::intel) {
        setup.environment["LIBOMPTARGET_PLUGIN"] = "OPENCL";
    }
    if (!preflight::runs_on_cpu(build) && !facts.request.openmp) {
        return;
    }
    setup.preloads.push_back(helper_path(agent_library));
    setup.environment[variable::openmp] =
        facts.program.opencl || facts.program.sycl || facts.program.level_zero ? "" : "1";
    // AddressSanitizer would otherwise refuse to start after the preloaded agent.
    setup.environment["ASAN_OPTIONS"] =
        facts.variable("ASAN_OPTIONS") + ":verify_asan_link_order=0";
    if (facts.request.purpose != preflight::Purpose::debug) {
        // The checks need a separate allocation for each mapping, and need idle threads to sleep
        // instead of spinning.
        setup.environment["LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD"] = "0";
        setup.environment["KMP_BLOCKTIME"] = "0";
        setup.environment["GOMP_SPINCOUNT"] = "0";
        // The check for races starts two teams, and each is to have as many threads as one would.
        if (facts.program.thread_sanitizer && facts.variable("KMP_TEAMS_THREAD_LIMIT").empty()) {
            setup.environment["KMP_TEAMS_THREAD_LIMIT"] =
                std::to_string(2 * sysconf(_SC_NPROCESSORS_CONF));
        }
    }
}

std::string sanitizer_options(const Analysis& analysis) {
    const std::string prefix = sanitizer_log_prefix(analysis.result_directory);
    const char* quote = contains(prefix, "\"") ? "'" : "\"";
    // The sanitizer has one exit status for races and for crashes. We set that to 0, so a crash
    // must end the program with a signal instead.
    return environment_value("TSAN_OPTIONS").value_or("") +
           " ignore_noninstrumented_modules=1 exitcode=0 halt_on_error=0 abort_on_error=1 "
           "handle_segv=0 handle_sigbus=0 handle_sigfpe=0 " +
           (includes(analysis.checks, Checks::races) ? "log_path=" + (quote + prefix) + quote
                                                     : "report_bugs=0");
}

} // namespace offload::client
