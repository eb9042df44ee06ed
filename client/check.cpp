#include "client/check.h"

#include "client/session.h"
#include "client/supervisor.h"
#include "server/common/error.h"
#include "server/common/findings/suppressions.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

namespace offload::client {

namespace {

bool wants_colour(int stream) {
    return isatty(stream) != 0 && !environment_value("NO_COLOR");
}

/// Opened before the run, so that a bad path costs no run; emptied only when there is a report.
Descriptor open_output(const Path& path, int flags = 0) {
    Descriptor file(
        path.empty() ? -1 : open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666));
    if (!path.empty() && !file) {
        throw_errno("cannot write " + shell_quote(path));
    }
    return file;
}

void deliver(const Results& results, const ReportOptions& options, int text_stream) {
    const Descriptor file = open_output(options.output, O_TRUNC);
    const int standard = options.format == Format::text ? text_stream : STDOUT_FILENO;
    const int stream = file ? file.get() : standard;
    if (!write_all(stream, render(results, options.format, wants_colour(stream)))) {
        throw std::system_error(errno, std::generic_category(),
                                "cannot write the report; the results are in " +
                                    results.run.string());
    }
    if (file || options.format != Format::text) {
        for (const std::string& line : summary_of(results)) {
            fmt::print(stderr, "gdb-offload: {}\n", printable(line));
        }
    }
}

Filters filters_of(const ReportOptions& options) {
    // Read now, so that a mistake in one costs no run.
    static_cast<void>(Suppressions(options.suppression_files));
    return {options.suppression_files,
            options.baseline.empty() ? std::set<std::string>() : read_baseline(options.baseline)};
}

} // namespace

int perform(const CheckOptions& options) {
    const Filters filters = filters_of(options.report);
    open_output(options.report.output);
    const Session session(options.launch);
    RunRecord record{
        {options.launch.request.program},
        std::filesystem::current_path(),
        options.analysis.checks,
        name_of(options.launch.request.device),
        options.launch.request.may_pose,
        {options.launch.source_directories.begin(), options.launch.source_directories.end()},
        options.analysis.executable,
        filters.baseline};
    record.command.insert(record.command.end(), options.launch.arguments.begin(),
                          options.launch.arguments.end());
    const Path run = create_run(options.report.result_directory, record, filters.suppression_files);

    Analysis analysis = options.analysis;
    analysis.result_directory = run;
    session.ask_for(analysis);
    record.command[0] = session.facts().program.path;
    const Outcome outcome =
        supervise({.words = record.command, .environment = session.environment()}, run);
    const Ending ending{!outcome.succeeded(), outcome.describe()};
    std::string lost;
    try {
        record_ending(run, ending);
    } catch (const Error& error) {
        lost = error.what();
    }
    Results results = read_results(run);
    if (!lost.empty()) {
        results.notes.push_back(lost);
    }
    results.ending = ending;
    deliver(results, options.report, STDERR_FILENO);
    return results.exit_status();
}

int perform(const ReportOptions& options) {
    const Results results = read_results(find_run(options.result_directory), filters_of(options));
    deliver(results, options, STDOUT_FILENO);
    return results.exit_status();
}

int perform(const SuppressOptions& options) {
    const bool adds = !options.output.empty() && std::filesystem::is_regular_file(options.output);
    const Suppressions existing(adds ? Strings{options.output} : Strings());
    const Results results = read_results(find_run(options.result_directory));
    std::vector<Finding> chosen = options.ids.empty() ? results.findings : std::vector<Finding>();
    for (const std::string& id : options.ids) {
        chosen.push_back(results.finding(id));
    }
    std::erase_if(chosen, [&](const Finding& finding) { return existing.silence(finding); });

    std::string text = adds ? "" : Suppressions::header + std::string("\n");
    for (const Finding& finding : chosen) {
        text += "\n# " + printable(finding.message) + "\n" + Suppressions::rule_for(finding) + "\n";
    }
    const Descriptor file = open_output(options.output, O_APPEND);
    if (!write_all(file ? file.get() : STDOUT_FILENO, text)) {
        throw_errno("cannot write the suppressions");
    }
    if (file) {
        fmt::print(stderr, "gdb-offload: added {} to {}.\n", count_of(chosen.size(), "rule"),
                   options.output.string());
    }
    return 0;
}

} // namespace offload::client
