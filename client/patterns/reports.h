// The reports of `gdb-offload access`.
#pragma once

#include "client/results/results.h"

namespace offload::client::patterns {

/// Returns "A1" for the first of `results.patterns`, which must hold `pattern`.
inline std::string id_of(const Results& results, const Pattern& pattern) {
    return "A" + std::to_string(&pattern - results.patterns.data() + 1);
}

std::string text_report(const Results& results, bool colour);
std::string csv_report(const Results& results);
std::string json_report(const Results& results);
std::string xml_report(const Results& results);
std::string html_report(const Results& results);

} // namespace offload::client::patterns
