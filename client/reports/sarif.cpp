// Writes SARIF 2.1.0, including the fields that GitHub's code scanning needs.
#include "client/reports/json.h"
#include "client/reports/reports.h"
#include "server/base/hash.h"

#include <fmt/core.h>

namespace offload::client {

namespace {

constexpr const char* directory_id = "WORKING_DIRECTORY";
constexpr const char* repository_id = "%SRCROOT%";

std::string uri_path(const std::string& path) {
    std::string uri;
    for (const unsigned char letter : path) {
        const bool plain = (letter < 0x80 && std::isalnum(letter) != 0) ||
                           contains("/-._~", std::string(1, static_cast<char>(letter)));
        uri += plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
    }
    return uri;
}

/// Braces mark placeholders in SARIF's messages, and brackets mark links.
Json sarif_message(std::string text) {
    for (const auto& [plain, escaped] : {std::pair{"{", "{{"}, {"}", "}}"}, {"](", "\\]("}}) {
        text = replace_all(text, plain, escaped);
    }
    return {{"text", text}};
}

/// The top of the Git checkout that holds `path`, above any submodule; empty if there is none.
Path checkout_of(Path path) {
    for (; path.has_relative_path(); path = path.parent_path()) {
        const Path git = path / ".git";
        std::error_code ignored;
        if (std::filesystem::is_directory(git, ignored) ||
            !contains(try_read_file(git).value_or("/modules/"), "/modules/")) {
            return path;
        }
    }
    return {};
}

/// The folders that paths are relative to, each with a slash at its end.
struct Roots {
    std::string directory;
    std::string repository; ///< Empty if neither the run nor its findings are in a Git checkout.
};

Roots roots_of(const Results& results) {
    Path repository = checkout_of(results.record.directory);
    // The program may have run outside its checkout, so we also try the findings' source files.
    for (const auto& [state, findings] : lists_of(results)) {
        for (const Finding& finding : *findings) {
            if (repository.empty() && !finding.locations.empty()) {
                repository = checkout_of(Path(finding.locations[0].place.file).lexically_normal());
            }
        }
    }
    return {Path(results.record.directory) / "", repository / ""};
}

Json artifact_of(const Path& path, const Roots& roots) {
    const std::string file = (roots.directory / path).lexically_normal();
    for (const auto& [root, id] :
         {std::pair{roots.repository, repository_id}, {roots.directory, directory_id}}) {
        if (!root.empty() && file.starts_with(root)) {
            return {{"uri", uri_path(file.substr(root.size()))}, {"uriBaseId", id}};
        }
    }
    return {{"uri", "file://" + uri_path(file)}};
}

size_t count_characters(std::string_view utf8) {
    return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; });
}

/// Findings have no columns, so SARIF's region covers the whole line except its indentation.
Json sarif_region(const Location& at) {
    const std::string source = at.source();
    Json region{
        {"startLine", at.place.line}, {"endLine", at.place.line}, {"snippet", {{"text", source}}}};
    if (!source.empty()) {
        const size_t start = at.context[at.place.line - at.context_line].find(source) + 1;
        region["startColumn"] = start;
        region["endColumn"] = start + count_characters(source);
    }
    return region;
}

std::string role_of(const Location& at) {
    return at.role + (at.work_item ? " by work-item " + format_id(*at.work_item) : "");
}

Json sarif_location(const Location& at, const Roots& roots) {
    Json location{{"message", sarif_message(role_of(at))}};
    if (at.place.file.empty() || at.place.line == 0) {
        location["logicalLocations"] = {{{"name", at.place.function}}};
    } else {
        location["physicalLocation"] = {{"artifactLocation", artifact_of(at.place.file, roots)},
                                        {"region", sarif_region(at)}};
    }
    return location;
}

/// GitHub shows a related location only if the message links to it.
Json message_of(const Finding& finding) {
    Strings links;
    for (size_t index = 1; index < finding.locations.size(); ++index) {
        const std::string role = role_of(finding.locations[index]);
        const std::string label = sarif_message(role.empty() ? "here" : role).at("text");
        links.push_back(fmt::format(
            "[{}]({})", replace_all(replace_all(label, "[", "\\["), "]", "\\]"), index));
    }
    const std::string build =
        finding.build_options.empty() ? "" : " Built with " + finding.build_options + ".";
    const std::string text =
        sarif_message(finding.message + ". " + finding.advice + build).at("text");
    return {{"text", text + (links.empty() ? "" : " See: " + join(links, ", ") + ".")}};
}

/// GitHub ignores `stacks`, so the calls that have a line are also given as a path to the finding.
void add_host_stack(Json& result, const Finding& finding, const Roots& roots) {
    Json frames = Json::array();
    Json path = Json::array();
    for (const Place& call : finding.host_stack) {
        Json frame{{"location", sarif_location({call, describe_call(call)}, roots)}};
        if (frame["location"].contains("physicalLocation")) {
            frame["location"]["physicalLocation"]["region"].erase("snippet");
            path.insert(path.begin(), frame);
        }
        frames.push_back(std::move(frame));
    }
    if (!frames.empty()) {
        result["stacks"].push_back(
            {{"message", sarif_message("The host's call stack")}, {"frames", frames}});
    }
    if (!path.empty() && !finding.locations.empty()) {
        if (const Location& at = finding.locations[0]; !at.kernel.empty() && at.place.line != 0) {
            path.push_back({{"location", sarif_location(at, roots)}});
        }
        result["codeFlows"][0]["threadFlows"][0]["locations"] = path;
    }
}

/// `repeat` is this finding's number, from 1, among those that have the same fingerprint.
Json sarif_result(const Finding& finding, const std::string& state, size_t repeat,
                  const Roots& roots) {
    const std::string hash = content_hash(finding.fingerprint());
    Json result{
        {"ruleId", about(finding.kind).name},
        {"level", about(finding.kind).severity == Severity::warning ? "warning" : "error"},
        {"message", message_of(finding)},
        {"occurrenceCount", finding.count},
        {"partialFingerprints",
         {{"sourceLine/v1", hash},
          {"primaryLocationLineHash", fmt::format("{:.16}:{}", hash, repeat)}}},
        {"baselineState", state == "known" ? "unchanged" : "new"},
        {"suppressions", Json::array()},
        {"properties", {{"id", finding.id}, {"kernel", finding.kernel}, {"ranks", finding.ranks}}}};
    if (state == "suppressed") {
        result["suppressions"].push_back({{"kind", "external"}});
    }
    for (size_t index = 0; index < finding.locations.size(); ++index) {
        Json location = sarif_location(finding.locations[index], roots);
        location["id"] = index;
        result[index == 0 ? "locations" : "relatedLocations"].push_back(std::move(location));
    }
    if (!finding.build_options.empty()) {
        result["properties"]["buildOptions"] = finding.build_options;
    }
    add_host_stack(result, finding, roots);
    return result;
}

Json sarif_rule(const KindInfo& kind) {
    const std::string meaning =
        fmt::format("{}. It happened in a run under gdb-offload.", kind.summary);
    return {{"id", kind.name},
            {"shortDescription", {{"text", kind.summary}}},
            {"fullDescription", {{"text", meaning}}},
            {"help",
             {{"text", meaning + " The alert's message says how to fix it. To stop there in gdb, "
                                 "run `gdb-offload check` and then `gdb-offload --finding ID`. To "
                                 "accept it, run `gdb-offload suppress ID`."}}}};
}

std::string sarif_of(const Results& results, bool only_new) {
    const Roots roots = roots_of(results);
    Json run{{"columnKind", "unicodeCodePoints"},
             {"results", Json::array()},
             {"properties", {{"schema", 1}}}};
    std::map<std::string, Json> rules;
    std::map<std::string, size_t> repeats;
    for (const auto& [state, findings] : lists_of(results)) {
        if (only_new && findings != &results.findings) {
            continue;
        }
        for (const Finding& finding : *findings) {
            rules[about(finding.kind).name] = sarif_rule(about(finding.kind));
            run["results"].push_back(
                sarif_result(finding, state, ++repeats[finding.fingerprint()], roots));
        }
    }
    Json driver{{"name", "gdb-offload"}, {"version", OFFLOAD_VERSION}, {"rules", Json::array()}};
    for (const auto& [name, rule] : rules) {
        driver["rules"].push_back(rule);
    }
    Json invocation{{"executionSuccessful", results.is_complete()},
                    {"arguments", results.record.command}};
    for (const std::string& line : summary_of(results)) {
        invocation["toolExecutionNotifications"].push_back(
            {{"level", "note"}, {"message", sarif_message(line)}});
    }
    run["tool"]["driver"] = driver;
    run["invocations"] = Json::array({invocation});
    run["originalUriBaseIds"][directory_id]["uri"] = "file://" + uri_path(roots.directory);
    if (!roots.repository.empty()) {
        run["originalUriBaseIds"][repository_id]["uri"] = "file://" + uri_path(roots.repository);
    }
    return json_text({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                      {"version", "2.1.0"},
                      {"runs", Json::array({run})}},
                     2);
}

} // namespace

std::string sarif_report(const Results& results) {
    return sarif_of(results, false);
}

std::string github_report(const Results& results) {
    return sarif_of(results, true);
}

} // namespace offload::client
