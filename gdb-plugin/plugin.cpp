#include "gdb-plugin/plugin.h"

#include "gdb-plugin/commands.h"
#include "gdb-plugin/executor/executor.h"
#include "server/common/locations.h"
#include "server/common/process.h"

#include <csignal>
#include <sys/wait.h>
#include <thread>

namespace offload::plugin {

namespace {

/// The server would follow gdb anyway, but a script expects nothing to be left when gdb returns.
void stop_server(pid_t server, const Path& run_directory) {
    if (file_exists(run_directory)) {
        kill(server, SIGTERM);
    }
    for (int waited = 0; waited < 2000 && waitpid(server, nullptr, WNOHANG) == 0; ++waited) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    std::error_code ignored;
    std::filesystem::remove_all(run_directory, ignored);
}

/// Set only for the gdb that our command started, not for one started from that gdb's shell.
std::optional<std::string> take_variable(const char* name) {
    std::optional<std::string> value = environment_value(name);
    unsetenv(name);
    gdb::execute(std::string("unset environment ") + name);
    return value;
}

} // namespace

void start() {
    add_common_commands();
    const std::optional<std::string> server = take_variable(variable::server_pid);
    if (!server) {
        return;
    }
    const Path run_directory = environment_value(variable::run_directory).value_or("");
    if (const auto pid = static_cast<pid_t>(parse_number(*server).value_or(0)); pid > 0) {
        gdb::on_gdb_exit([=] { stop_server(pid, run_directory); });
    }
    gdb::execute("set breakpoint pending on");
    // In the C locale, gdb's Python fails on any path that is not ASCII.
    if (gdb::host_charset() == "ANSI_X3.4-1968") {
        gdb::execute("set host-charset UTF-8");
    }
    // Never destroyed: Python is gone by the time that statics are.
    static Device* const device = new Executor(run_directory);
    add_work_item_commands(*device);
}

} // namespace offload::plugin
