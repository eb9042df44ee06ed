#include "tests/support/checker.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace offload::test {

Checker::Checker() {
    for (const Path& file : list_directory(source("host.cl").parent_path())) {
        if (file.extension().string().starts_with(".cl")) {
            std::filesystem::copy(file, path());
        }
    }
}

Transcript Checker::check(const Strings& program, const Strings& options) const {
    Strings words{command_};
    words.insert(words.end(), options.begin(), options.end());
    words.insert(words.end(),
                 {"--", contains(program[0], "/") ? program[0] : built(program[0]).string()});
    words.insert(words.end(), program.begin() + 1, program.end());
    return offload(words);
}

Report Checker::report_on(const Strings& program, Strings options) const {
    options.insert(options.end(), {"--format", "json", "--output", "report.json"});
    const Transcript run = check(program, options);
    const auto json = nlohmann::json::parse(read_file(path("report.json")));
    EXPECT_EQ(json.at("schema"), 1);
    Report report{run.status, run.text, json.at("launches").at("checked"),
                  json.at("launches").at("skipped")};
    for (const auto& finding : json.at("findings")) {
        Found& found = report.findings.emplace_back(finding.at("kind"), finding.at("kernel"),
                                                    finding.at("message"), finding.at("count"));
        for (const auto& location : finding.at("locations")) {
            found.places.push_back(
                Path(location.at("file").get<std::string>()).filename().string() + ":" +
                location.at("line").dump());
        }
        fmt::print("{} in {} at {}: {}\n", found.kind, found.kernel, join(found.places, " "),
                   found.message);
    }
    return report;
}

Strings kernels(const std::string& file, bool faulty, const Strings& names) {
    Strings words{
        "kernels", file,
        fmt::format("-I. -DBUG={:d}{}", faulty, file == "ordering.cl" ? " -cl-std=CL2.0" : "")};
    words.insert(words.end(), names.begin(), names.end());
    return words;
}

} // namespace offload::test
