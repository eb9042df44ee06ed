#include "server/agent/session/analysis.h"

#include "server/agent/session/debugger.h"
#include "server/base/error.h"
#include "server/base/process.h"
#include "server/base/shared.h"
#include "server/contracts/locations.h"
#include "server/results/suppressions.h"

#include <algorithm>

namespace offload::agent {

namespace {

Analysis read_analysis() {
    const auto bytes = debugger::run_directory().empty()
                           ? std::nullopt
                           : try_read_file(debugger::run_directory() / run_file::analysis);
    return bytes ? decode<Analysis>(*bytes) : Analysis{};
}

} // namespace

const Analysis& analysis() {
    static const auto& settings = lasting<Analysis>(read_analysis());
    return settings;
}

const engine::Settings& engine_settings() {
    static const engine::Settings settings = [] {
        const Analysis asked = is_analysed() ? analysis() : Analysis{};
        engine::Settings made{asked.checks, asked.traces, asked.sample_groups, asked.jobs};
        if (const auto time =
                parse_number(environment_value("GDB_OFFLOAD_DEADLOCK_MS").value_or(""))) {
            made.deadlock_after = std::chrono::milliseconds(*time);
        }
        const std::string vectors = environment_value("GDB_OFFLOAD_VECTORS").value_or("");
        if (vectors == "never") {
            made.vector_code = engine::VectorCode::never;
        } else if (vectors == "always") {
            made.vector_code = engine::VectorCode::always;
        } else if (!vectors.empty()) {
            debugger::remark(
                "GDB_OFFLOAD_VECTORS is ignored, because it is neither always nor never.");
        }
        return made;
    }();
    return settings;
}

std::string process_name() {
    std::error_code ignored;
    return std::filesystem::read_symlink("/proc/self/exe", ignored).filename();
}

bool is_of_interest() {
    const std::string wanted = Path(analysis().executable).filename();
    Strings names = split(try_read_file("/proc/self/cmdline").value_or(""), {"\0", 1});
    // The process may have been started through a link, so that name counts too. An interpreter
    // also goes by the name of its script.
    const bool interpreter =
        process_name().starts_with("python") || process_name().starts_with("mono");
    names.resize(std::min<size_t>(names.size(), interpreter ? 2 : 1));
    names.push_back(process_name());
    return wanted.empty() || std::ranges::any_of(names, [&](const std::string& name) {
               return matches_glob(wanted, Path(name).filename());
           });
}

bool is_analysed() {
    static const bool analysed = analysis().collects() && is_of_interest();
    return analysed;
}

bool is_silenced(Finding finding) {
    std::ranges::for_each(finding.locations, add_context);
    if (const std::vector<Finding>& wanted = analysis().stop_at; !wanted.empty()) {
        return std::ranges::count(wanted, finding.fingerprint(), &Finding::fingerprint) == 0;
    }
    try {
        static const auto& rules = lasting<Suppressions>(analysis().suppression_files);
        return rules.silence(finding);
    } catch (const Error&) {
        // The client has read the files, and applies them itself. They have changed since.
        return false;
    }
}

} // namespace offload::agent
