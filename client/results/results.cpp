#include "client/results/results.h"

#include "client/results/baseline.h"
#include "client/results/escapes.h"
#include "server/base/error.h"
#include "server/contracts/json.h"
#include "server/results/sanitizer.h"
#include "server/results/suppressions.h"

namespace offload::client {

namespace {

void add_note(Results& results, const std::string& note) {
    if (!contains(results.notes, note)) {
        results.notes.push_back(note);
    }
}

/// Identifies the finding's buffer by its size and the lines that created it. The result is empty
/// if those are not known.
Strings buffer_key(const Finding& finding) {
    Strings lines;
    const auto created = std::ranges::find_if(finding.locations, &Location::is_creation);
    if (created != finding.locations.end() && finding.buffer) {
        lines = {describe(created->place), std::to_string(finding.buffer->size)};
        std::ranges::transform(created->callers, std::back_inserter(lines),
                               [](const Place& place) { return describe(place); });
    }
    return lines;
}

/// A launch that races with the command that fills its buffer also reads unwritten values. The race
/// is the cause, so only the race is reported.
void drop_reads_explained_by_races(std::vector<Finding>& findings) {
    std::set<Strings> raced;
    for (const Finding& finding : findings) {
        if (finding.kind == FindingKind::kernel_race || finding.kind == FindingKind::host_race) {
            raced.insert(buffer_key(finding));
        }
    }
    raced.erase(Strings());
    std::erase_if(findings, [&](const Finding& finding) {
        return finding.kind == FindingKind::uninitialized_read &&
               raced.contains(buffer_key(finding));
    });
}

void add_rank(std::vector<uint32_t>& ranks, std::optional<uint32_t> rank) {
    if (rank && (ranks.empty() || ranks.back() != *rank)) {
        ranks.push_back(*rank);
    }
}

std::vector<Pattern> merge_patterns(const std::vector<ProcessLog>& logs) {
    std::map<std::string, Pattern> merged;
    for (const ProcessLog& log : logs) {
        for (const Pattern& pattern : log.patterns) {
            const auto [entry, fresh] = merged.try_emplace(pattern.identity(), pattern);
            entry->second.measures.merge(fresh ? Measures{} : pattern.measures);
            add_rank(entry->second.ranks, log.rank);
        }
    }
    std::vector<Pattern> patterns;
    patterns.reserve(merged.size());
    for (auto& [identity, pattern] : merged) {
        patterns.push_back(std::move(pattern));
    }
    std::ranges::stable_sort(patterns, {}, [](const Pattern& pattern) {
        return std::tuple(~pattern.measures.wasted, ~pattern.measures.fetched,
                          pattern.location.place.line, pattern.column);
    });
    return patterns;
}

void add_placement(Results& results, const Placement& placement) {
    (placement.on_device ? results.on_device : results.in_executor) += placement.count;
    const auto same = std::ranges::find_if(results.executor_kernels, [&](const Placement& other) {
        return other.kernel == placement.kernel && other.reason == placement.reason;
    });
    if (same != results.executor_kernels.end()) {
        same->count += placement.count;
    } else if (!placement.on_device) {
        results.executor_kernels.push_back(placement);
    }
}

void merge(ProcessLog log, Results& results, std::vector<Finding>& all,
           std::map<std::string, size_t>& positions) {
    results.checked += log.counters.checked;
    results.skipped += log.counters.skipped;
    results.unselected += log.counters.unselected;
    results.paused += log.counters.paused_launches;
    results.sampled += log.counters.sampled_launches;
    drop_reads_explained_by_races(log.findings);
    for (Finding& finding : log.findings) {
        const auto [entry, fresh] = positions.try_emplace(finding.identity(), all.size());
        if (fresh) {
            finding.id = "P" + std::to_string(all.size() + 1);
            all.push_back(std::move(finding));
        } else {
            all[entry->second].count += finding.count;
        }
        add_rank(all[entry->second].ranks, log.rank);
    }
    for (const Skipped& skipped : log.skipped) {
        const auto same = std::ranges::find_if(results.skipped_kernels, [&](const Skipped& other) {
            return other.kernel == skipped.kernel && other.reason == skipped.reason;
        });
        (same == results.skipped_kernels.end()
             ? results.skipped_kernels.emplace_back(skipped.kernel, skipped.reason)
             : *same)
            .count += skipped.count;
    }
    for (const Placement& placement : log.placements) {
        add_placement(results, placement);
    }
    if (log.counters.lost > 0) {
        log.damage.push_back(count_of(log.counters.lost, "record") + " of " + log.program +
                             " could not be written; is the disk full?");
    }
    if (log.counters.groups != 0) {
        log.counters.kernel.back() = '\0';
        log.damage.push_back(log.program + " did not finish a launch of " +
                             log.counters.kernel.data() + ", so the rest of that was not " +
                             results.verb() + ".");
    } else if (!results.record.traces && results.record.checks != Checks::bounds && log.analysed &&
               log.counters.finished == 0 && log.counters.checked > 0) {
        log.notes.push_back(log.program + " did not exit normally, so its leaks were not checked.");
    }
    results.damaged |= !log.damage.empty();
    for (const Strings* notes : {&log.notes, &log.damage}) {
        std::ranges::for_each(*notes, [&](const std::string& note) { add_note(results, note); });
    }
}

/// Reads ThreadSanitizer's reports, and adds each of its files as a further process log.
void read_sanitizer_logs(Results& results, std::vector<ProcessLog>& logs) {
    for (const Path& file : list_directory(results.run)) {
        const Strings parts = split(file.stem().string(), "-");
        if (parts.empty() || parts[0] != sanitizer_log_name) {
            continue;
        }
        SanitizerReports reports = parse_sanitizer_log(try_read_file(file).value_or(""));
        ProcessLog& log = logs.emplace_back();
        log.analysed = false;
        log.rank = parts.size() > 1 ? parse_number(parts[1]) : std::nullopt;
        log.findings = std::move(reports.in_regions);
        if (reports.elsewhere > 0) {
            add_note(results, "ThreadSanitizer made " + count_of(reports.elsewhere, "report") +
                                  " outside target regions; see " + file.string() + ".");
        }
    }
}

void explain_why_nothing_was_checked(Results& results, const std::set<std::string>& programs,
                                     bool any_analysed) {
    if (programs.empty()) {
        add_note(
            results,
            "no process loaded gdb-offload's agent: the program made no OpenCL or Level Zero call, "
            "or its loader did not start the agent. Run `gdb-offload preflight`. If a script "
            "starts a Level Zero program and there is no GPU, add --device cpu. If it "
            "starts a program that has OpenMP target regions, add --openmp.");
    } else if (!any_analysed) {
        add_note(results, "no process was called " + results.record.executable +
                              ". These used OpenCL or Level Zero: " +
                              join({programs.begin(), programs.end()}, ", ") + ".");
    } else if (results.unselected > 0) {
        add_note(results,
                 "no launch matched --kernel, --select, --launch-skip and --launch-count.");
    } else if (results.paused > 0) {
        add_note(results, "collection was paused during every launch.");
    }
}

void count_ranks(Results& results) {
    const std::vector<uint32_t> present = collectors_of(results.run);
    const bool known = results.record.ranks_known;
    const size_t expected =
        known || present.empty() ? results.record.ranks : present.back() + size_t{1};
    if (present.size() < expected) {
        results.damaged = true;
        add_note(results, "only " + std::to_string(present.size()) + " of the job's " +
                              std::to_string(expected) + (known ? "" : " or more") +
                              " ranks are here. Do all of them see this result directory?");
    } else if (!known) {
        add_note(results, "the launcher does not say how many ranks the job has; " +
                              count_of(present.size(), "rank is", "ranks are") + " here.");
    }
}

void explain_ending(Results& results) {
    if (!results.ending) {
        add_note(results,
                 "the run was cut short, or is still going on. These are its results so far.");
        return;
    }
    results.damaged |= results.ending->incomplete;
    for (const std::string& note : results.ending->notes) {
        add_note(results, note);
    }
}

/// The run's copies of the suppression files, except for damaged ones. They were valid when the run
/// began, and later damage must not prevent the report.
Strings intact_suppression_files(Results& results) {
    Strings files;
    for (const std::string& file : suppression_files_of(results.run)) {
        try {
            static_cast<void>(Suppressions({file}));
            files.push_back(file);
        } catch (const Error& error) {
            results.damaged = true;
            add_note(results, "a damaged copy of the suppressions is left out: " +
                                  std::string(error.what()));
        }
    }
    return files;
}

} // namespace

int Results::exit_status() const {
    return (ending && ending->failed ? 4 : 0) + (findings.empty() ? 0 : 8) +
           (is_complete() ? 0 : 16);
}

const Finding& Results::finding(const std::string& id) const {
    for (const std::vector<Finding>* list : {&findings, &known, &suppressed}) {
        if (const auto found = std::ranges::find(*list, id, &Finding::id); found != list->end()) {
            return *found;
        }
    }
    const size_t count = findings.size() + known.size() + suppressed.size();
    throw Error("there is no finding " + printable(id) + " in " + run.string() + ", which has " +
                (count < 2 ? count_of(count, "finding") : "P1 to P" + std::to_string(count)));
}

Results read_results(const Path& run, const Filters& filters,
                     const std::optional<Ending>& unstored) {
    Results results{.run = run, .ending = read_ending(run)};
    results.ending = results.ending ? results.ending : unstored;
    try {
        results.record = read_run(run);
    } catch (const NewerFormatError&) {
        throw;
    } catch (const Error& error) {
        results.damaged = true;
        add_note(results, error.what());
    }
    std::vector<Finding> all;
    std::map<std::string, size_t> positions;
    std::set<std::string> programs;
    bool any_analysed = false;
    std::vector<ProcessLog> logs;
    std::ranges::transform(find_process_logs(run), std::back_inserter(logs), read_process_log);
    read_sanitizer_logs(results, logs);
    std::ranges::stable_sort(logs, {}, &ProcessLog::rank);
    results.patterns = merge_patterns(logs);
    for (ProcessLog& log : logs) {
        if (!log.program.empty()) {
            programs.insert(log.program);
        }
        any_analysed |= log.analysed;
        merge(std::move(log), results, all, positions);
    }
    for (const std::string& escape : describe_escapes(run, results.record.executable)) {
        results.damaged = true;
        add_note(results, escape);
    }
    if (results.checked + results.skipped == 0 && !results.damaged &&
        !(results.ending && results.ending->incomplete)) {
        explain_why_nothing_was_checked(results, programs, any_analysed);
    }
    count_ranks(results);
    explain_ending(results);

    Strings files = intact_suppression_files(results);
    files.insert(files.end(), filters.suppression_files.begin(), filters.suppression_files.end());
    const Suppressions suppressions(files);
    for (Finding& finding : all) {
        const bool known = is_in_baseline(results.record.baseline, finding) ||
                           is_in_baseline(filters.baseline, finding);
        std::vector<Finding>& unsuppressed = known ? results.known : results.findings;
        (suppressions.silence(finding) ? results.suppressed : unsuppressed)
            .push_back(std::move(finding));
    }
    return results;
}

std::set<std::string> read_baseline(const Path& path) {
    std::vector<Finding> findings;
    if (std::filesystem::is_regular_file(path)) {
        try {
            const auto report = parse_record(read_file(path));
            for (const char* list : {"findings", "known", "suppressed"}) {
                std::ranges::copy(report.at(list), std::back_inserter(findings));
            }
        } catch (const nlohmann::json::exception&) {
            throw Error("the baseline " + shell_quote(path) +
                        " is neither a result directory nor a report in JSON");
        }
    } else {
        const Results results = read_results(find_run(path));
        for (const std::vector<Finding>* list :
             {&results.findings, &results.known, &results.suppressed}) {
            findings.insert(findings.end(), list->begin(), list->end());
        }
    }
    std::set<std::string> fingerprints;
    for (const Finding& finding : findings) {
        add_to_baseline(fingerprints, finding);
    }
    return fingerprints;
}

} // namespace offload::client
