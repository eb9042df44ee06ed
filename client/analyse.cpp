#include "client/analyse.h"

#include "client/captures.h"
#include "client/patterns/reports.h"
#include "client/results/collector.h"
#include "client/session.h"
#include "client/supervisor.h"
#include "server/base/error.h"
#include "server/base/tell.h"
#include "server/preflight/rules/rules.h"
#include "server/results/suppressions.h"

#include <algorithm>
#include <fcntl.h>
#include <unistd.h>

namespace offload::client {

namespace {

bool wants_colour(int stream) {
    return isatty(stream) != 0 && !environment_value("NO_COLOR");
}

/// Opens the report's file. A check first calls this without O_TRUNC, so that a bad path fails
/// before the run and an old report survives until there is a new one.
Descriptor open_output(const Path& path, int flags = 0) {
    Descriptor file(
        path.empty() ? -1 : open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666));
    if (!path.empty() && !file) {
        throw_errno("cannot write " + shell_quote(path));
    }
    return file;
}

std::string render(const Results& results, Format format, bool colour) {
    const bool traces = results.record.traces;
    switch (format) {
    case Format::json:
        return (traces ? patterns::json_report : json_report)(results);
    case Format::xml:
        return (traces ? patterns::xml_report : xml_report)(results);
    case Format::csv:
        return (traces ? patterns::csv_report : csv_report)(results);
    case Format::sarif:
    case Format::github:
        return traces ? throw Error("SARIF is for findings, and this run has access patterns; "
                                    "choose another --format")
                      : (format == Format::sarif ? sarif_report : github_report)(results);
    case Format::html:
        return (traces ? patterns::html_report : html_report)(results);
    default:
        return (traces ? patterns::text_report : text_report)(results, colour);
    }
}

RunRecord record_of(const CheckOptions& options, const Filters& filters) {
    const LaunchOptions& launch = options.launch;
    const Analysis& analysis = options.analysis;
    RunRecord record{
        .command = {launch.request.program},
        .directory = std::filesystem::current_path(),
        .checks = analysis.checks,
        .device = name_of(launch.request.device),
        .may_pose = launch.request.may_pose,
        .source_directories = {launch.source_directories.begin(), launch.source_directories.end()},
        .executable = analysis.executable,
        .baseline = filters.baseline,
        .traces = analysis.traces,
        .start_paused = analysis.start_paused,
        .sample_groups = analysis.sample_groups,
        .always_traps_host = analysis.host_traps == HostTraps::always};
    record.compares = analysis.compares;
    record.numeric = analysis.numeric;
    record.sub_group_size = analysis.sub_group_size;
    record.command.insert(record.command.end(), launch.arguments.begin(), launch.arguments.end());
    for (const Place& place : analysis.selections) {
        record.selections.push_back(describe(place));
    }
    return record;
}

void deliver(const Results& results, const ReportOptions& options, int text_stream) {
    const int standard = options.format == Format::text ? text_stream : STDOUT_FILENO;
    const std::string report =
        render(results, options.format, options.output.empty() && wants_colour(standard));
    const Descriptor file = open_output(options.output, O_TRUNC);
    const int stream = file ? file.get() : standard;
    if (!write_all(stream, report)) {
        const int cause = errno;
        if (stream != STDERR_FILENO) {
            write_all(STDERR_FILENO, render(results, Format::text, wants_colour(STDERR_FILENO)));
        }
        throw std::system_error(cause, std::generic_category(),
                                "the results are in " + results.run.string() +
                                    ", but the report cannot be written");
    }
    if (file || options.format != Format::text) {
        for (const std::string& line : summary_of(results)) {
            tell_user(printable(line));
        }
    }
}

Filters filters_of(const ReportOptions& options) {
    // Parse the files now, so that a mistake in one is reported before the run.
    static_cast<void>(Suppressions(options.suppression_files));
    return {options.suppression_files,
            options.baseline.empty() ? std::set<std::string>() : read_baseline(options.baseline)};
}

} // namespace

int perform(const CheckOptions& options) {
    const Filters filters = filters_of(options.report);
    open_output(options.report.output);
    const bool captures = !options.capture_directory.empty();
    if (captures) {
        make_output_directory(options.capture_directory);
    }
    Session session(options.launch);
    RunRecord record = record_of(options, filters);
    const Collector collector(options.report.result_directory, record, filters.suppression_files);

    Analysis analysis = options.analysis;
    analysis.result_directory = collector.run();
    analysis.capturing.saves_findings = captures;
    analysis.suppression_files = suppression_files_of(collector.run());
    session.ask_for(analysis);
    session.follow_children(collector.run());
    record.command[0] = session.facts().program.path;
    Ending ending = supervise({.words = record.command, .environment = session.environment()},
                              session.server(), collector.run(), speaks_for_job());
    if (session.facts().program.adaptive_cpp) {
        ending.notes.push_back(preflight::adaptive_cpp_limit + std::string("."));
        ending.incomplete = true;
    }
    std::optional<Ending> unstored;
    try {
        collector.record_ending(ending);
    } catch (const Error& error) {
        ending.notes.emplace_back(error.what());
        ending.incomplete = true;
        unstored = ending;
    }
    // mpirun ends every rank as soon as one fails. So only the rank that gives the report may exit
    // with a failure.
    if (!collector.claim_report(ending.failed || unstored)) {
        return 0;
    }
    Results results = read_results(collector.run(), {}, unstored);
    if (!results.ending) {
        results.damaged |= collector.is_rank_of_job();
        results.ending = ending;
    }
    const Strings captured =
        captures ? deliver_captures(results, options.capture_directory) : Strings();
    deliver(results, options.report, STDERR_FILENO);
    std::ranges::for_each(captured, tell_user);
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
        tell_user("added " + count_of(chosen.size(), "rule") + " to " + options.output.string() +
                  ".");
    }
    return 0;
}

} // namespace offload::client
