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

} // namespace

Debugger probe_debugger(const std::string& name) {
    Debugger debugger{.name = name, .path = locate(name).value_or("")};
    if (debugger.path.empty()) {
        return debugger;
    }
    const Outcome outcome =
        run({.words = {debugger.path, "-nx", "-batch", "-x", helper_path("describe_gdb.py")},
             .time_limit = std::chrono::seconds(20)});
    for (const std::string& line : split(outcome.output, "\n")) {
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
