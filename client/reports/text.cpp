#include "client/reports/reports.h"

#include <algorithm>
#include <fmt/core.h>

namespace offload::client {

namespace {

std::string count_results(const Results& results) {
    if (results.record.traces) {
        return count_of(results.patterns.size(), "site") + ", ranked by wasted traffic";
    }
    std::string text =
        results.findings.empty() ? "No findings" : count_of(results.findings.size(), "finding");
    if (!results.known.empty()) {
        text += fmt::format(", besides {} in the baseline", results.known.size());
    }
    if (!results.suppressed.empty()) {
        text += fmt::format(", and {} suppressed", results.suppressed.size());
    }
    return text;
}

void add_placements(const Results& results, Strings& lines) {
    if (results.on_device + results.in_executor > 0) {
        lines.push_back(fmt::format("Where: {} on the GPU, {} in the executor.",
                                    count_of(results.on_device, "launch", "launches"),
                                    results.in_executor));
    }
    for (const Placement& placed : results.executor_kernels) {
        lines.push_back(fmt::format(
            "In the executor: {}{}, because {}.", count_of(placed.count, "launch", "launches"),
            placed.kernel.empty() ? "" : " of " + placed.kernel, placed.reason));
    }
}

} // namespace

/// Quotes a field. One that starts like a formula gets an apostrophe, or a spreadsheet would run
/// it.
std::string csv_field(const std::string& text) {
    const bool formula = !text.empty() && contains("=+-@\t\r", text.substr(0, 1));
    return "\"" + ((formula ? "'" : "") + replace_all(text, "\"", "\"\"")) + "\"";
}

Strings summary_of(const Results& results) {
    std::string headline =
        fmt::format("{}. {} {}", count_results(results),
                    count_of(results.checked, "launch was", "launches were"), results.verb());
    if (!results.record.traces && results.record.checks != Checks::all) {
        const Checks checks = results.record.checks;
        headline +=
            " for " + (checks == Checks::memory ? "memory faults" : name_of(checks)) + " only";
    }
    if (results.unselected > 0) {
        headline += fmt::format(", {} not selected", results.unselected);
    }
    if (results.paused > 0) {
        headline += fmt::format(", {} in a pause", results.paused);
    }
    headline += fmt::format(", {} skipped", results.skipped);
    Strings lines{headline + (results.checked == 0 && !results.record.traces
                                  ? ", so this is not a pass."
                                  : ".")};
    add_placements(results, lines);
    if (results.sampled > 0) {
        lines.push_back(fmt::format(
            "Sampled: in {}, only {} {}.", count_of(results.sampled, "launch", "launches"),
            count_of(results.record.sample_groups, "work-group was", "work-groups were"),
            results.verb()));
    }
    if (!results.record.selections.empty()) {
        lines.push_back("Selected: only the loops at " + join(results.record.selections, ", ") +
                        ".");
    }
    for (const Skipped& skipped : results.skipped_kernels) {
        lines.push_back(fmt::format("Not {}: {} of {}, because {}.", results.verb(),
                                    count_of(skipped.count, "launch", "launches"), skipped.kernel,
                                    skipped.reason));
    }
    for (const std::string& note : results.notes) {
        lines.push_back("Note: " + note);
    }
    if (results.ending && (results.ending->failed || results.ending->stopped)) {
        lines.push_back("The program " + results.ending->description + ".");
    }
    return lines;
}

std::string text_report(const Results& results, bool colour) {
    std::string text;
    for (const Finding& finding : results.findings) {
        text += describe(finding, colour) + "\n";
    }
    for (const std::string& line : summary_of(results)) {
        text += printable(line) + "\n";
    }
    // Under gdb no launch runs on the device as well, so a mismatch is not found there.
    if (!results.findings.empty() && results.findings[0].kind != FindingKind::device_mismatch) {
        std::error_code ignored;
        text += fmt::format("To stop there in gdb: gdb-offload --finding {} --result-dir {}\n",
                            results.findings[0].id,
                            shell_quote(std::filesystem::proximate(results.run, ignored)));
    }
    return text;
}

std::string csv_report(const Results& results) {
    std::string text =
        "id,kind,state,count,file,line,function,kernel,launch,work_item,buffer,"
        "buffer_size,index,other_file,other_line,message,advice,source,annotation,ranks,"
        "build_options,host_stack\r\n";
    for (const auto& [state, findings] : lists_of(results)) {
        for (const Finding& finding : *findings) {
            const Location first = finding.locations.empty() ? Location{} : finding.locations[0];
            const Place other = finding.locations.size() > 1 ? finding.locations[1].place : Place{};
            const BufferFacts buffer = finding.buffer.value_or(BufferFacts{});
            const auto number = [](bool present, auto value) {
                return present ? std::to_string(value) : "";
            };
            Strings calls;
            std::ranges::transform(finding.host_stack, std::back_inserter(calls), describe_call);
            text += join({finding.id,
                          about(finding.kind).name,
                          state,
                          std::to_string(finding.count),
                          csv_field(first.place.file),
                          number(first.place.line != 0, first.place.line),
                          csv_field(first.place.function),
                          csv_field(finding.kernel),
                          number(finding.launch != 0, finding.launch),
                          csv_field(first.work_item ? format_id(*first.work_item) : ""),
                          csv_field(buffer.name),
                          number(finding.buffer.has_value(), buffer.size),
                          number(buffer.index.has_value(), buffer.index.value_or(0)),
                          csv_field(other.file),
                          number(other.line != 0, other.line),
                          csv_field(finding.message),
                          csv_field(finding.advice),
                          csv_field(first.source()),
                          csv_field(finding.annotation),
                          csv_field(format_ranks(finding.ranks)),
                          csv_field(finding.build_options),
                          csv_field(join(calls, "; "))},
                         ",") +
                    "\r\n";
        }
    }
    return text;
}

} // namespace offload::client
