#include "gdb-plugin/executor/hosts/runtimes.h"

#include "gdb-plugin/gdb/gdb.h"
#include "server/common/locations.h"
#include "server/common/process.h"

#include <utility>

namespace offload::plugin {

namespace {

void set_environment(const std::string& program, const std::string& options,
                     const Path& run_directory) {
    Strings words = split("preflight --environment --stop-on host " + options);
    words.insert(words.begin(), command_path());
    words.insert(words.end(), {"--loaded-program", program});
    const Outcome outcome = run({.words = words});
    if (!outcome.succeeded()) {
        return gdb::print(outcome.errors);
    }
    Strings preloads = split(environment_value("LD_PRELOAD").value_or(""), " :");
    for (const std::string& line : split(outcome.output, "\n")) {
        if (!line.starts_with("PRELOAD=")) {
            // gdb would take an empty value for a question.
            const bool sets = contains(line, "=") && !line.ends_with('=');
            gdb::capture(sets ? "set environment " + line
                              : "unset environment " + line.substr(0, line.find('=')));
            continue;
        }
        const Path library = line.substr(line.find('=') + 1);
        std::error_code exists;
        std::filesystem::create_symlink(
            library, preloads.emplace_back(run_directory / library.filename()), exists);
        gdb::capture("set environment LD_PRELOAD=" + join(preloads, ":"));
    }
}

} // namespace

void tolerate_managed_runtimes() {
    gdb::on_object_loaded([](const std::string& file) {
        const std::string name = Path(file).filename();
        if (name == "mono" || name.starts_with("mono-") || name.starts_with("libmonosgen")) {
            // Its collector stops threads with these, and it divides by zero to find out.
            gdb::capture(
                "handle SIG33 SIG35 SIG36 SIG37 SIG38 SIGPWR SIGXCPU SIGFPE nostop noprint pass");
        }
    });
}

void follow_late_program(const Path& run_directory) {
    if (const std::optional<std::string> options = environment_value(variable::late_options)) {
        gdb::on_object_loaded([=, known = std::string()](const std::string&) mutable {
            if (const std::string program = gdb::program_path();
                gdb::process_id() == 0 && !program.empty() &&
                std::exchange(known, program) != program) {
                set_environment(program, *options, run_directory);
            }
        });
    }
}

} // namespace offload::plugin
