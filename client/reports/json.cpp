#include "client/reports/json.h"

#include "client/reports/reports.h"
#include "server/common/hash.h"

#include <fmt/core.h>

namespace offload::client {

namespace {

using Json = nlohmann::json;

constexpr const char* root_id = "WORKING_DIRECTORY";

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

Json sarif_location(const Location& at, const std::string& root) {
    Json location{{"message", sarif_message(at.role + (at.work_item ? " by work-item " +
                                                                          format_id(*at.work_item)
                                                                    : ""))}};
    if (at.place.file.empty() || at.place.line == 0) {
        location["logicalLocations"] = {{{"name", at.place.function}}};
        return location;
    }
    const std::string& file = at.place.file;
    location["physicalLocation"] = {
        {"artifactLocation",
         file.starts_with(root)
             ? Json{{"uri", uri_path(file.substr(root.size()))}, {"uriBaseId", root_id}}
             : Json{{"uri", "file://" + uri_path(file)}}},
        {"region", {{"startLine", at.place.line}, {"snippet", {{"text", at.source()}}}}}};
    return location;
}

Json sarif_result(const Finding& finding, const std::string& state, const std::string& root) {
    Json result{
        {"ruleId", about(finding.kind).name},
        {"level", finding.kind == FindingKind::leak ? "warning" : "error"},
        {"message", sarif_message(finding.message + ". " + finding.advice)},
        {"occurrenceCount", finding.count},
        {"partialFingerprints", {{"sourceLine/v1", content_hash(finding.fingerprint())}}},
        {"baselineState", state == "known" ? "unchanged" : "new"},
        {"suppressions", Json::array()},
        {"properties", {{"id", finding.id}, {"kernel", finding.kernel}, {"ranks", finding.ranks}}}};
    if (state == "suppressed") {
        result["suppressions"].push_back({{"kind", "external"}});
    }
    for (size_t index = 0; index < finding.locations.size(); ++index) {
        Json location = sarif_location(finding.locations[index], root);
        location["id"] = index;
        result[index == 0 ? "locations" : "relatedLocations"].push_back(std::move(location));
    }
    return result;
}

} // namespace

Json json_summary(const Results& results) {
    Json skipped = Json::array();
    for (const Skipped& entry : results.skipped_kernels) {
        skipped.push_back(
            {{"kernel", entry.kernel}, {"reason", entry.reason}, {"count", entry.count}});
    }
    return {{"schema", 1},
            {"command", results.record.command},
            {"launches",
             {{"checked", results.checked},
              {"skipped", results.skipped},
              {"unselected", results.unselected},
              {"paused", results.paused},
              {"sampled", results.sampled}}},
            {"sampled", results.sampled > 0},
            {"not_checked", skipped},
            {"notes", results.notes},
            {"complete", results.is_complete()},
            {"program", results.ending ? results.ending->description : "was cut short"},
            {"exit_status", results.exit_status()}};
}

std::string json_report(const Results& results) {
    Json report = json_summary(results);
    report.update({{"checks", name_of(results.record.checks)},
                   {"findings", results.findings},
                   {"known", results.known},
                   {"suppressed", results.suppressed}});
    return json_text(report, 2);
}

std::string sarif_report(const Results& results) {
    const std::string root =
        results.record.directory + (results.record.directory.ends_with('/') ? "" : "/");
    std::map<std::string, Json> rules;
    Json list = Json::array();
    for (const auto& [state, findings] : lists_of(results)) {
        for (const Finding& finding : *findings) {
            const KindInfo& kind = about(finding.kind);
            rules[kind.name] = {{"id", kind.name}, {"shortDescription", {{"text", kind.summary}}}};
            list.push_back(sarif_result(finding, state, root));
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
    const Json run{{"tool", {{"driver", driver}}},
                   {"invocations", Json::array({invocation})},
                   {"results", list},
                   {"originalUriBaseIds", {{root_id, {{"uri", "file://" + uri_path(root)}}}}},
                   {"properties", {{"schema", 1}}}};
    return json_text({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                      {"version", "2.1.0"},
                      {"runs", Json::array({run})}},
                     2);
}

} // namespace offload::client
