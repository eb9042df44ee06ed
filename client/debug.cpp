#include "client/debug.h"

#include "client/environment.h"
#include "client/server.h"
#include "server/common/error.h"
#include "server/common/locations.h"

#include <fmt/core.h>

namespace offload::client {

namespace {

using preflight::Route;

const Path& debugger_for(Route route, const preflight::Facts& facts) {
    if (route == Route::intel) {
        return facts.gdb_oneapi.path;
    }
    return route == Route::nvidia ? facts.cuda_gdb.path : facts.gdb.path;
}

/// Goes through links in the run's directory, whose path has no space or colon to be split at.
std::string preload_list(const std::vector<Path>& libraries, const Path& run_directory) {
    Strings list = split(environment_value("LD_PRELOAD").value_or(""), " :");
    for (const Path& library : libraries) {
        list.push_back(run_directory / library.filename());
        std::filesystem::create_symlink(library, list.back());
    }
    return join(list, ":");
}

} // namespace

void debug(const DebugOptions& options) {
    const preflight::Facts facts = preflight::gather(options.request);
    const preflight::Decision decision =
        preflight::choose_route(facts, preflight::run_checks(facts));
    if (!decision.route) {
        throw Error(decision.explanation);
    }
    fmt::print(stderr, "gdb-offload: {}\n", decision.explanation);

    const Server server(options.source_directories);
    const Setup setup = setup_for(*decision.route, facts, decision);
    // gdb hands its environment on to the program, so no path has to be spelt in a gdb command.
    Command gdb{
        .words = {debugger_for(*decision.route, facts), "-ix", helper_path("gdb-offload.py")},
        .environment = setup.environment};
    gdb.environment[variable::run_directory] = server.directory();
    gdb.environment[variable::server_pid] = std::to_string(server.pid());
    gdb.environment[variable::all_launches] = options.all_launches ? "1" : "";
    if (!setup.preloads.empty()) {
        gdb.environment["LD_PRELOAD"] = preload_list(setup.preloads, server.directory());
    }

    const auto append = [&](const Strings& words) {
        gdb.words.insert(gdb.words.end(), words.begin(), words.end());
    };
    append(options.gdb_options);
    if (!facts.program.path.empty()) {
        append({"--args"});
        append(facts.program.interpreter);
        append({facts.program.path});
        append(options.program_arguments);
    }
    exec(gdb);
}

} // namespace offload::client
