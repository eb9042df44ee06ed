#include "server/common/error.h"
#include "server/common/hash.h"
#include "server/common/locations.h"
#include "server/preflight/gather/sources.h"

namespace offload::preflight {

namespace {

std::optional<Path> locate(const std::string& name) {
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

std::string ask(const Path& debugger) {
    return run({.words = {debugger, "-nx", "-batch", "-x", helper_path("describe_gdb.py")},
                .time_limit = std::chrono::seconds(20)})
        .output;
}

/// Starting gdb an extra time would add a tenth of a second to every run.
std::string ask_once(const Path& debugger) {
    const Path file = std::filesystem::canonical(debugger);
    const Path kept =
        cache_directory() /
        ("gdb-" + content_hash(file.string() + std::to_string(modification_time(file))));
    const auto complete = [](const std::string& answer) {
        return contains(answer, "module-suffix=") && answer.ends_with('\n');
    };
    if (const auto answer = try_read_file(kept); answer && complete(*answer)) {
        return *answer;
    }
    std::string answer = ask(debugger);
    try {
        // What a wrapper script starts may change while the script does not.
        if (complete(answer) && !read_file(file).starts_with("#!")) {
            make_private_directory(cache_directory());
            write_file(kept, answer);
        }
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): the next run asks again.
    }
    return answer;
}

} // namespace

Debugger probe_debugger(const std::string& name, bool use_cache) {
    Debugger debugger{.name = name, .path = locate(name).value_or("")};
    if (debugger.path.empty()) {
        return debugger;
    }
    for (const std::string& line :
         split(use_cache ? ask_once(debugger.path) : ask(debugger.path), "\n")) {
        const std::string value = line.substr(line.find('=') + 1);
        if (line.starts_with("gdb-version=")) {
            debugger.version = value;
        } else if (line.starts_with("python-version=")) {
            debugger.python = value;
        } else if (line.starts_with("module-suffix=")) {
            debugger.has_module = file_exists(helper_path("gdb_offload" + value));
        }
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
