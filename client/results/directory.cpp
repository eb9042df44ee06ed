#include "client/results/directory.h"

#include "server/common/error.h"
#include "server/common/findings/json.h"
#include "server/common/findings/process_log.h"

#include <fmt/core.h>
#include <sys/stat.h>

namespace offload::client {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ending, failed, description)

namespace {

constexpr const char* run_prefix = "run-";
constexpr const char* record_file = "run.json";
constexpr const char* ending_file = "ending.json";
constexpr const char* suppressions_prefix = "suppressions-";

/// Arguments and paths are bytes, and the command has to be run again as it was.
Json exact(const std::string& text) {
    return Json::parse(json_text(text)) == text
               ? Json(text)
               : Json(std::vector<unsigned char>(text.begin(), text.end()));
}

std::string from_exact(const Json& json) {
    if (json.is_string()) {
        return json;
    }
    const std::vector<unsigned char> bytes = json;
    return {bytes.begin(), bytes.end()};
}

std::optional<uint64_t> latest_number(const Path& result_directory) {
    std::optional<uint64_t> latest;
    for (const Path& entry : list_directory(result_directory)) {
        if (const std::string name = entry.filename(); name.starts_with(run_prefix)) {
            latest =
                std::max(latest, parse_number(name.substr(std::string_view(run_prefix).size())));
        }
    }
    return latest;
}

Path run_path(const Path& result_directory, uint64_t number) {
    return result_directory / fmt::format("{}{:03}", run_prefix, number);
}

} // namespace

Path create_run(const Path& result_directory, const RunRecord& record,
                const Strings& suppression_files) {
    std::error_code error;
    std::filesystem::create_directories(result_directory, error);
    Path run;
    for (uint64_t number = latest_number(result_directory).value_or(0) + 1;; ++number) {
        run = std::filesystem::absolute(run_path(result_directory, number));
        if (!error && mkdir(run.c_str(), 0777) == 0) {
            break;
        }
        if (error || errno != EEXIST) {
            errno = error ? error.value() : errno;
            throw_errno("cannot keep results in " + shell_quote(result_directory));
        }
    }
    for (size_t index = 0; index < suppression_files.size(); ++index) {
        write_file(run / fmt::format("{}{}.txt", suppressions_prefix, index),
                   read_file(suppression_files[index]));
    }
    Json command = Json::array();
    std::ranges::transform(record.command, std::back_inserter(command), exact);
    write_file(run / record_file, json_text({{"schema", result_format},
                                             {"analysis", "check"},
                                             {"command", command},
                                             {"directory", exact(record.directory)},
                                             {"checks", name_of(record.checks)},
                                             {"device", record.device},
                                             {"may_pose", record.may_pose},
                                             {"source_directories", record.source_directories},
                                             {"executable", record.executable},
                                             {"baseline", record.baseline}},
                                            1));
    return run;
}

void record_ending(const Path& run, const Ending& ending) {
    write_file(run / ending_file, json_text(ending));
}

Path find_run(const Path& path) {
    if (file_exists(path / record_file) || !find_process_logs(path).empty()) {
        return path;
    }
    const std::optional<uint64_t> number = latest_number(path);
    if (!number) {
        throw Error("there are no results in " + shell_quote(path) +
                    "; make some with `gdb-offload check`, or name their place with --result-dir");
    }
    return run_path(path, *number);
}

RunRecord read_run(const Path& run) {
    const Path file = run / record_file;
    try {
        const Json json = Json::parse(read_file(file));
        if (json.at("schema") > result_format) {
            throw Error(file.string() +
                        " was written by a newer gdb-offload; read it with that one");
        }
        RunRecord record{{},
                         from_exact(json.at("directory")),
                         checks_named(json.at("checks").get<std::string>()).value_or(Checks::all),
                         json.at("device"),
                         json.at("may_pose"),
                         json.at("source_directories"),
                         json.at("executable"),
                         json.at("baseline")};
        std::ranges::transform(json.at("command"), std::back_inserter(record.command), from_exact);
        return record;
    } catch (const Json::exception&) {
        throw Error(file.string() + " is damaged");
    }
}

std::optional<Ending> read_ending(const Path& run) try {
    return Json::parse(try_read_file(run / ending_file).value_or("")).get<Ending>();
} catch (const Json::exception&) {
    return std::nullopt;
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
