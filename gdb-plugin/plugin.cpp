// Creates the parts of the plugin that the chosen route needs.
#include "gdb-plugin/gdb/entry_point.h"

#include "gdb-plugin/commands.h"
#include "gdb-plugin/executor/executor.h"
#include "gdb-plugin/guard/guard.h"
#include "gdb-plugin/guard/level_zero.h"
#include "gdb-plugin/vendor/intel.h"
#include "gdb-plugin/vendor/nvidia.h"
#include "server/base/process.h"
#include "server/contracts/locations.h"

#include <csignal>
#include <sys/wait.h>
#include <thread>

namespace offload::plugin {

namespace {

/// The server would exit by itself soon after gdb, but a script expects no process to be left when
/// gdb returns.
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

/// Reads a variable and unsets it. It is meant for the gdb that our command started, and not for
/// another one that the user starts from this gdb's shell.
std::optional<std::string> take_variable(const char* name) {
    std::optional<std::string> value = environment_value(name);
    unsetenv(name);
    gdb::execute(std::string("unset environment ") + name);
    return value;
}

void prepare_gdb(pid_t server, const Path& run_directory) {
    if (server > 0) {
        gdb::on_gdb_exit([=] { stop_server(server, run_directory); });
    }
    gdb::execute("set breakpoint pending on");
    // gdb takes OpenCL C functions for K&R ones, and would pass their floats as doubles.
    gdb::execute("set coerce-float-to-double off");
    // In the C locale, gdb's Python fails on any path that is not ASCII.
    if (gdb::host_charset() == "ANSI_X3.4-1968") {
        gdb::execute("set host-charset UTF-8");
    }
}

} // namespace

void start() {
    add_common_commands();
    // These objects are never destroyed, because Python has shut down by the time that static
    // destructors run.
    static Loader& loader = *new Loader;
    static Device* device = nullptr;
    const std::optional<std::string> server = take_variable(variable::server_pid);
    const std::string route = server ? environment_value(variable::route).value_or("") : "";
    const Path run_directory = environment_value(variable::run_directory).value_or("");
    if (server) {
        prepare_gdb(static_cast<pid_t>(parse_number(*server).value_or(0)), run_directory);
    }

    // The executor must be the loader's first listener, since it reads the library symbols that the
    // other listeners need.
    using Stops = LevelZeroWatch::Stops;
    Stops stops = route == "intel" ? Stops::on_device : Stops::unmanaged;
    if (route == "cpu" || route == "host") {
        device = new Executor(run_directory, loader);
        stops = Stops::in_executor;
    }
    [[maybe_unused]] static const Guard& guard = *new Guard(loader);
    static const LevelZeroWatch& level_zero = *new LevelZeroWatch(loader, stops);
    if (route == "intel") {
        device = new IntelDevice(loader, level_zero);
    } else if (route == "nvidia") {
        device = new NvidiaDevice;
    }
    if (device != nullptr) {
        add_work_item_commands(*device);
    }
}

} // namespace offload::plugin
