#include "client/debug.h"

#include "client/captures.h"
#include "client/command_files.h"
#include "client/gdb_options.h"
#include "client/session.h"
#include "server/base/error.h"
#include "server/base/tell.h"
#include "server/contracts/locations.h"
#include "server/results/suppressions.h"

#include <algorithm>

namespace offload::client {

namespace {

using preflight::Route;

const Path& debugger_for(Route route, const preflight::Facts& facts) {
    if (route == Route::intel) {
        return facts.gdb_oneapi.path;
    }
    return route == Route::nvidia ? facts.cuda_gdb.path : facts.gdb.path;
}

/// Fills in the command and the options from the run that made the finding.
void recall_finding(DebugOptions& options) {
    const Path run = find_run(options.result_directory);
    const Results results = read_results(run);
    const RunRecord record = read_run(run);
    Analysis& analysis = options.analysis;
    analysis.stop_at = {results.finding(options.finding)};
    if (const Finding& finding = analysis.stop_at[0];
        finding.kind == FindingKind::device_mismatch) {
        throw Error(finding.id +
                    " is found only by `gdb-offload compare`. To see the executor write "
                    "that value, use `offload break` on the line and work-item that it names");
    }
    analysis.checks = record.checks;
    analysis.numeric = analysis.numeric || record.numeric;
    analysis.executable = record.executable;
    analysis.host_traps = record.always_traps_host ? HostTraps::always : analysis.host_traps;
    if (analysis.sub_group_size == 0) {
        analysis.sub_group_size = record.sub_group_size;
    }
    LaunchOptions& launch = options.launch;
    std::error_code error;
    if (launch.request.program.empty()) {
        std::filesystem::current_path(record.directory, error);
        launch.request.program = record.command.at(0);
        launch.arguments.assign(record.command.begin() + 1, record.command.end());
    }
    if (error) {
        throw Error("cannot go to " + shell_quote(record.directory) +
                    ", where the run was made: " + error.message());
    }
    if (launch.request.device == preflight::DeviceChoice::automatic) {
        if (!device_choices().contains(record.device)) {
            throw Error("the run in " + shell_quote(run) + " names no known device; give --device");
        }
        launch.request.device = device_choices().at(record.device);
    }
    launch.request.may_pose &= record.may_pose;
    launch.source_directories.insert(launch.source_directories.end(),
                                     record.source_directories.begin(),
                                     record.source_directories.end());
    if (std::ranges::none_of(options.gdb_options, [](const std::string& word) {
            return word == "run" || word == "r" || word.starts_with("run ");
        })) {
        options.gdb_options.insert(options.gdb_options.begin(), {"-ex", "run"});
    }
}

/// Does gdb's -cd before anything else, so that the program and its kernels' files are looked for
/// in that directory too.
void change_directory(DebugOptions& options) {
    const Path directory = take_gdb_directory(options.gdb_options);
    if (directory.empty()) {
        return;
    }
    options.result_directory = std::filesystem::absolute(options.result_directory);
    if (auto& gdb = options.launch.request.gdb; contains(gdb, "/")) {
        gdb = std::filesystem::absolute(gdb);
    }
    std::error_code error;
    std::filesystem::current_path(directory, error);
    if (error) {
        throw Error("cannot go to " + shell_quote(directory) + " for -cd: " + error.message());
    }
    setenv("PWD", std::filesystem::current_path().c_str(), 1);
}

/// Prepares to look at a core file or a running process. That needs no route, so if there is none
/// this runs plain gdb.
Session session_for_looking(DebugOptions& options) {
    const preflight::Request& request = options.launch.request;
    options.launch.announces_route = false;
    if (has_gdb_option(options.gdb_options, "core")) {
        tell_user("a core file has the host's frames and variables, but no work-items. To explain "
                  "a crash in a kernel, run the program with `run`.");
    }
    try {
        return Session(options.launch);
    } catch (const Error& error) {
        tell_user(std::string("this is plain gdb, in which kernels cannot stop: ") + error.what());
    }
    Command gdb{.words = options.gdb_options};
    gdb.words.insert(gdb.words.begin(), request.gdb.empty() ? "gdb" : request.gdb);
    if (!request.program.empty()) {
        gdb.words.insert(gdb.words.end(), {"--args", request.program});
    }
    exec(gdb);
}

} // namespace

void debug(DebugOptions options) {
    // Emacs reads both streams as one, and gives up unless they begin with a record of MI.
    if (speaks_mi(options.gdb_options)) {
        write_all(STDOUT_FILENO, "~\"\"\n");
    }
    change_directory(options);
    if (!options.finding.empty()) {
        recall_finding(options);
    }
    // Parse the suppressions now, so that a mistake in them is reported before gdb starts.
    static_cast<void>(Suppressions(options.analysis.suppression_files));
    const bool only_looks =
        has_gdb_option(options.gdb_options, "core") || has_gdb_option(options.gdb_options, "pid");
    Session session = only_looks ? session_for_looking(options) : Session(options.launch);
    const preflight::Facts& facts = session.facts();
    options.analysis.result_directory = session.server().directory();
    session.ask_for(options.analysis);
    // gdb passes its environment on to the program, so no path has to be quoted in a gdb command.
    Command gdb{
        .words = {debugger_for(session.route(), facts), "-ix", helper_path("gdb-offload.py")},
        .environment = session.environment()};
    gdb.environment[variable::server_pid] = std::to_string(session.server().pid());
    if (facts.program.path.empty()) {
        gdb.environment[variable::late_options] =
            "--device " + name_of(options.launch.request.device) +
            (options.launch.request.may_pose ? "" : " --no-pose");
    }
    gdb.environment[variable::no_rerun] = options.no_rerun ? "1" : "";
    gdb.environment[variable::all_launches] = options.all_launches ? "1" : "";
    prepare_gdb_for_captures(gdb, session, options.launch);

    const auto append = [&](const Strings& words) {
        gdb.words.insert(gdb.words.end(), words.begin(), words.end());
    };
    append(with_plain_command_files(options.gdb_options, session.server().directory()));
    if (!facts.program.path.empty()) {
        append({"--args"});
        append(facts.program.interpreter);
        append({facts.program.path});
        append(options.launch.arguments);
    }
    exec(gdb);
}

} // namespace offload::client
