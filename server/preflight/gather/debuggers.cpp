#include "server/base/error.h"
#include "server/base/hash.h"
#include "server/base/tell.h"
#include "server/contracts/locations.h"
#include "server/preflight/gather/sources.h"

namespace offload::preflight {

namespace {

std::optional<Path> locate_debugger(const std::string& name) {
    if (auto found = find_program(name); found || contains(name, "/")) {
        return found;
    }
    // The vendors' installers leave their debuggers off PATH.
    if (name == "cuda-gdb") {
        return find_program("/usr/local/cuda/bin/cuda-gdb");
    }
    if (name == "gdb-oneapi") {
        const Path root = environment_value("ONEAPI_ROOT").value_or("/opt/intel/oneapi");
        return find_program(root / "debugger/latest/bin/gdb-oneapi");
    }
    return std::nullopt;
}

/// The scripts print lines of the form NAME=VALUE.
std::string value_of(const std::string& name, const std::string& answer) {
    for (const std::string& line : split(answer, "\n")) {
        if (line.starts_with(name + "=")) {
            return line.substr(name.size() + 1);
        }
    }
    return {};
}

/// Has the debugger describe itself and load the plugin's module, which it may have to build.
std::string ask(const Path& debugger) {
    Command command{.words = {debugger, "-nx", "-batch", "-x", helper_path("describe_gdb.py"), "-x",
                              helper_path("gdb_module.py")},
                    .time_limit = std::chrono::seconds(20)};
    std::string answer = run(command).output;
    const std::string notice = value_of("module-needs-building", answer);
    if (notice.empty()) {
        return answer;
    }
    tell_user(notice);
    command.words.insert(command.words.end(), {"-iex", "set $may_build = 1"});
    command.time_limit = std::chrono::minutes(5);
    return run(command).output;
}

/// Caches the debugger's answer, because starting gdb an extra time would add a tenth of a second
/// to every run.
std::string ask_with_cache(const Path& debugger) {
    const Path file = std::filesystem::canonical(debugger);
    std::string identity;
    for (const Path& part : {file, helper_path("libgdb-offload-plugin.so")}) {
        identity += part.string() + std::to_string(modification_time(part));
    }
    const Path kept = cache_directory() / "debuggers" / content_hash(identity);
    const auto complete = [](const std::string& answer) {
        return answer.ends_with('\n') && file_exists(value_of("module", answer));
    };
    if (const auto answer = try_read_file(kept); answer && complete(*answer)) {
        return *answer;
    }
    std::string answer = ask(debugger);
    try {
        // A wrapper script's answer is not cached, because the gdb that it starts may change while
        // the script does not.
        if (complete(answer) && !read_file(file).starts_with("#!")) {
            make_private_directory(cache_directory());
            make_private_directory(kept.parent_path());
            write_file(kept, answer);
        }
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): the next run asks again.
    }
    return answer;
}

} // namespace

Debugger probe_debugger(const std::string& name, bool use_cache) {
    Debugger debugger{.name = name, .path = locate_debugger(name).value_or("")};
    if (debugger.path.empty()) {
        return debugger;
    }
    const std::string answer = use_cache ? ask_with_cache(debugger.path) : ask(debugger.path);
    debugger.version = value_of("gdb-version", answer);
    debugger.python = value_of("python-version", answer);
    debugger.has_module = !value_of("module", answer).empty();
    debugger.module_problem = value_of("module-problem", answer);
    debugger.module_fix = value_of("module-fix", answer);
    if (!debugger.has_module && debugger.module_problem.empty()) {
        debugger.module_problem = "it failed while loading the plugin";
        debugger.module_fix = "see why with: " + shell_quote(debugger.path) + " -batch -x " +
                              shell_quote(helper_path("gdb-offload.py"));
    }
    return debugger;
}

Path find_gdbserver_ze(const Path& gdb_oneapi) {
    constexpr const char* name = "gdbserver-ze";
    const Path named = environment_value("INTELGT_AUTO_ATTACH_GDBSERVER_PATH").value_or("");
    std::error_code ignored;
    const Path install = std::filesystem::canonical(gdb_oneapi, ignored).parent_path();
    for (const Path& candidate : {named / name, named, install / name}) {
        if (candidate.has_parent_path() && is_executable(candidate)) {
            return candidate;
        }
    }
    return find_program(name).value_or("");
}

} // namespace offload::preflight
