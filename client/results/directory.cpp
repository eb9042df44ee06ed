#include "client/results/directory.h"

#include "server/contracts/json.h"
#include "server/results/process_log.h"

#include <fmt/core.h>

namespace offload::client {

namespace {

constexpr std::string_view run_prefix = "run-";
constexpr std::string_view collector_prefix = "collector-";
constexpr const char* record_file = "run.json";
constexpr const char* suppressions_prefix = "suppressions-";

/// Stores text that is not UTF-8 as an array of bytes, because `--finding` must run exactly the
/// same command again.
Json lossless_json(const std::string& text) {
    return as_utf8(text) == text ? Json(text)
                                 : Json(std::vector<unsigned char>(text.begin(), text.end()));
}

std::string from_lossless_json(const Json& json) {
    if (json.is_string()) {
        return json;
    }
    const std::vector<unsigned char> bytes = json;
    return {bytes.begin(), bytes.end()};
}

/// The entries whose names are `prefix` followed by a number, ordered by that number.
std::map<uint64_t, Path> numbered(const Path& directory, std::string_view prefix) {
    std::map<uint64_t, Path> found;
    for (const Path& entry : list_directory(directory)) {
        const std::string name = entry.filename();
        if (const auto number = name.starts_with(prefix) ? parse_number(name.substr(prefix.size()))
                                                         : std::nullopt) {
            found[*number] = entry;
        }
    }
    return found;
}

Path ending_path(const Path& run, std::optional<uint32_t> rank) {
    return run / (rank ? fmt::format("ending-{}.json", *rank) : "ending.json");
}

std::optional<Ending> read_one_ending(const Path& path) try {
    const Json json = parse_record(try_read_file(path).value_or(""));
    return Ending{json.at("failed"), json.at("description"), json.value("stopped", false),
                  json.value("notes", Strings()), json.value("incomplete", false)};
} catch (const Json::exception&) {
    return std::nullopt;
}

} // namespace

std::vector<Path> list_runs(const Path& result_directory) {
    std::vector<Path> runs;
    for (auto& [number, run] : numbered(result_directory, run_prefix)) {
        runs.push_back(std::move(run));
    }
    return runs;
}

Path run_after(const Path& result_directory, const std::vector<Path>& runs) {
    const std::string latest =
        runs.empty() ? "" : runs.back().filename().string().substr(run_prefix.size());
    return result_directory /
           fmt::format("{}{:03}", run_prefix, parse_number(latest).value_or(0) + 1);
}

Path collector_file(const Path& run, uint32_t rank) {
    return run / fmt::format("{}{}", collector_prefix, rank);
}

std::vector<uint32_t> collectors_of(const Path& run) {
    std::vector<uint32_t> ranks;
    for (const auto& [rank, file] : numbered(run, collector_prefix)) {
        ranks.push_back(static_cast<uint32_t>(rank));
    }
    return ranks;
}

void write_run(const Path& run, const RunRecord& record, const Strings& suppression_files) {
    for (size_t index = 0; index < suppression_files.size(); ++index) {
        write_file(run / fmt::format("{}{}.txt", suppressions_prefix, index),
                   read_file(suppression_files[index]));
    }
    Json command = Json::array();
    std::ranges::transform(record.command, std::back_inserter(command), lossless_json);
    write_file(run / record_file, json_text({{"schema", result_format},
                                             {"analysis", record.traces ? "access" : "check"},
                                             {"compares", record.compares},
                                             {"command", command},
                                             {"directory", lossless_json(record.directory)},
                                             {"checks", name_of(record.checks)},
                                             {"device", record.device},
                                             {"may_pose", record.may_pose},
                                             {"source_directories", record.source_directories},
                                             {"executable", record.executable},
                                             {"baseline", record.baseline},
                                             {"start_paused", record.start_paused},
                                             {"selections", record.selections},
                                             {"sample_groups", record.sample_groups},
                                             {"always_traps_host", record.always_traps_host},
                                             {"numeric", record.numeric},
                                             {"sub_group_size", record.sub_group_size},
                                             {"ranks", record.ranks},
                                             {"job", record.job},
                                             {"ranks_known", record.ranks_known}},
                                            1));
}

void write_ending(const Path& run, std::optional<uint32_t> rank, const Ending& ending) {
    write_file(ending_path(run, rank), json_text({{"failed", ending.failed},
                                                  {"description", ending.description},
                                                  {"stopped", ending.stopped},
                                                  {"notes", ending.notes},
                                                  {"incomplete", ending.incomplete}}));
}

Path find_run(const Path& path) {
    if (file_exists(path / record_file) || !find_process_logs(path).empty()) {
        return path;
    }
    const std::vector<Path> runs = list_runs(path);
    if (runs.empty()) {
        throw Error("there are no results in " + shell_quote(path) +
                    "; make some with `gdb-offload check`, or name their place with --result-dir");
    }
    return runs.back();
}

RunRecord read_run(const Path& run) {
    const Path file = run / record_file;
    try {
        const Json json = parse_record(read_file(file));
        if (json.at("schema").get<uint64_t>() > result_format) {
            throw NewerFormatError(file.string() +
                                   " was written by a newer gdb-offload; read it with that one");
        }
        RunRecord record{{},
                         from_lossless_json(json.at("directory")),
                         checks_named(json.at("checks").get<std::string>()).value_or(Checks::all),
                         json.at("device"),
                         json.at("may_pose"),
                         json.at("source_directories"),
                         json.at("executable"),
                         json.at("baseline"),
                         json.at("analysis") == "access",
                         json.value("start_paused", false),
                         json.value("selections", Strings()),
                         json.value("sample_groups", uint64_t{0}),
                         json.value("ranks", 0U),
                         json.value("job", ""),
                         json.value("ranks_known", true)};
        record.always_traps_host = json.value("always_traps_host", false);
        record.compares = json.value("compares", false);
        record.numeric = json.value("numeric", false);
        record.sub_group_size = json.value("sub_group_size", 0U);
        std::ranges::transform(json.at("command"), std::back_inserter(record.command),
                               from_lossless_json);
        return record.command.empty() ? throw Error(file.string() + " is damaged") : record;
    } catch (const Json::exception&) {
        throw Error(file.string() + " is damaged");
    }
}

std::optional<Ending> read_ending(const Path& run) {
    std::optional<Ending> worst = read_one_ending(ending_path(run, std::nullopt));
    for (const uint32_t rank : worst ? std::vector<uint32_t>() : collectors_of(run)) {
        std::optional<Ending> ending = read_one_ending(ending_path(run, rank));
        if (!ending) {
            return std::nullopt;
        }
        ending->description += ending->failed ? " in rank " + std::to_string(rank) : "";
        if (worst) {
            worst->notes.insert(worst->notes.end(), ending->notes.begin(), ending->notes.end());
            ending->notes = worst->notes;
            ending->incomplete = worst->incomplete |= ending->incomplete;
        }
        if (!worst ||
            std::pair(ending->failed, ending->stopped) > std::pair(worst->failed, worst->stopped)) {
            worst = ending;
        }
    }
    return worst;
}

Strings suppression_files_of(const Path& run) {
    Strings files;
    for (const Path& entry : list_directory(run)) {
        if (entry.filename().string().starts_with(suppressions_prefix)) {
            files.push_back(entry);
        }
    }
    return files;
}

} // namespace offload::client
