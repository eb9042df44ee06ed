// usage: gdb-offload-server RUN_DIRECTORY CACHE_DIRECTORY SESSION_ID [SOURCE_DIRECTORY...]
// Standard input is the listening socket.
#include "server/base/error.h"
#include "server/base/tell.h"
#include "server/contracts/leftovers.h"
#include "server/contracts/locations.h"
#include "server/daemon/compile_service.h"
#include "server/daemon/listener.h"

#include <thread>

namespace offload::server {
namespace {

void remove_run_directory(const Path& directory) {
    // A compiler may add a file while the directory is being emptied.
    std::error_code error;
    for (int attempt = 0; attempt < 10 && file_exists(directory); ++attempt) {
        std::filesystem::remove_all(directory, error);
    }
}

/// The run's folder in the result directory, or an empty string if the run keeps no results.
std::string results_of(const Path& run_directory) try {
    const auto analysis = decode<Analysis>(read_file(run_directory / run_file::analysis));
    return analysis.result_directory == run_directory ? "" : analysis.result_directory;
} catch (const Error&) {
    return "";
}

/// Cleans up after the client, or the gdb that replaced it, has died without doing so itself.
void clean_up_after_client(const Path& run_directory, pid_t session) {
    const size_t ended = end_leftovers(run_directory, session);
    if (ended > 0) {
        tell_user("ended " + count_of(ended, "process", "processes") + " that the run left.");
    }
    if (const std::string results = results_of(run_directory); !results.empty()) {
        tell_user("the run was cut short. For its results so far: gdb-offload report "
                  "--result-dir " +
                  shell_quote(results));
    }
    remove_run_directory(run_directory);
}

/// Exits without waiting for the workers, which ends any compiler still running.
[[noreturn]] void run_server(const Strings& words) {
    const pid_t command = getppid();
    sigset_t endings;
    sigemptyset(&endings);
    for (const int signal : {SIGTERM, SIGHUP, SIGINT, orphan_signal}) {
        sigaddset(&endings, signal);
    }
    sigset_t blocked = endings;
    // Standard error may be a pipe whose reader has died along with the client.
    sigaddset(&blocked, SIGPIPE);
    sigprocmask(SIG_BLOCK, &blocked, nullptr);

    const Path run_directory = words[0];
    const CompileService service(run_directory, words[1], {words.begin() + 3, words.end()});
    std::thread([&] {
        serve(STDIN_FILENO, [&](const std::string& request) { return service.respond(request); });
    }).detach();

    siginfo_t signal{};
    while (sigwaitinfo(&endings, &signal) < 0) {
    }
    // If the signal is from neither the client nor its death, the run goes on. Its processes still
    // need the settings in the run's directory, so that is kept.
    if (signal.si_signo == orphan_signal) {
        clean_up_after_client(run_directory,
                              static_cast<pid_t>(parse_number(words[2]).value_or(0)));
    } else if (signal.si_pid == command) {
        remove_run_directory(run_directory);
    } else {
        sigprocmask(SIG_UNBLOCK, &endings, nullptr);
        raise(signal.si_signo);
    }
    _exit(0);
}

} // namespace
} // namespace offload::server

int main(int argc, char** argv) try {
    if (argc < 4) {
        throw offload::Error("this program is started by gdb-offload");
    }
    offload::server::run_server({argv + 1, argv + argc});
} catch (const std::exception& error) {
    offload::tell_user(std::string("the server cannot start: ") + error.what());
    return 2;
}
