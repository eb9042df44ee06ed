#pragma once

#include "client/results/results.h"

namespace offload::client {

enum class Format : uint8_t { text, json, xml, csv, sarif, github, html };

/// What was checked and what was not, as lines of text.
Strings summary_of(const Results& results);

std::string csv_field(const std::string& text);

// A check's report, in each format.
std::string text_report(const Results& results, bool colour);
std::string json_report(const Results& results);
std::string sarif_report(const Results& results);
/// SARIF with only the new findings, because GitHub would raise alerts for known and suppressed
/// ones too.
std::string github_report(const Results& results);
std::string csv_report(const Results& results);
std::string xml_report(const Results& results);
std::string html_report(const Results& results);

/// Each list of findings, with its name.
inline auto lists_of(const Results& results) {
    using List = std::pair<const char*, const std::vector<Finding>*>;
    return std::array{List{"new", &results.findings}, List{"known", &results.known},
                      List{"suppressed", &results.suppressed}};
}

} // namespace offload::client
