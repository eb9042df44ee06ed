#include "client/results/escapes.h"

#include "server/contracts/escapes.h"

#include <algorithm>

namespace offload::client {

namespace {

using escapes::Cause;

const char* explain(Cause cause) {
    switch (cause) {
    case Cause::environment:
        return "it was started without gdb-offload's environment variables. Let it inherit them, "
               "or put `gdb-offload check` directly in front of it.";
    case Cause::loader:
        return "its OpenCL loader did not start gdb-offload's agent. Run `gdb-offload preflight` "
               "on it.";
    case Cause::level_zero_loader:
        return "its Level Zero loader did not start gdb-offload's agent. Run `gdb-offload "
               "preflight` on it.";
    case Cause::level_zero_driver:
        return "it used a Level Zero driver directly, since ZE_ENABLE_ALT_DRIVERS did not name "
               "gdb-offload's. Let it inherit that variable, or put `gdb-offload check` directly "
               "in front of it.";
    case Cause::regions:
        return "gdb-offload's agent was not preloaded for its OpenMP target regions. Add --openmp, "
               "and let it inherit LD_PRELOAD.";
    case Cause::late:
        return "it began after the run had ended. Have the program wait for its children.";
    }
    return "gdb-offload's agent was not in it.";
}

/// `names` are the executable and its first arguments. An interpreter also matches by the name of
/// its script.
bool is_named(const std::string& glob, Strings names) {
    const std::string executable = Path(names[0]).filename();
    const bool interpreter = executable.starts_with("python") || executable.starts_with("mono");
    names.resize(std::min<size_t>(names.size(), interpreter ? 3 : 2));
    return std::ranges::any_of(names, [&](const std::string& name) {
        return matches_glob(Path(glob).filename(), Path(name).filename());
    });
}

} // namespace

Strings describe_escapes(const Path& run, const std::string& of_interest) {
    Strings notes;
    for (const Path& mark : list_directory(run)) {
        if (!mark.filename().string().starts_with(escapes::mark_prefix)) {
            continue;
        }
        const Strings fields = split(try_read_file(mark).value_or(""), {"\0", 1});
        if (fields.size() < 2) {
            notes.emplace_back("a process was not analysed, and could not record why.");
        } else if (of_interest.empty() ||
                   is_named(of_interest, {fields.begin() + 1, fields.end()})) {
            notes.push_back(Path(fields[1]).filename().string() + " was not analysed, because " +
                            explain(static_cast<Cause>(fields[0][0])));
        }
    }
    return notes;
}

} // namespace offload::client
