// The JSON form of a finding, which reports, result directories and messages share.
#pragma once

#include "server/contracts/pattern.h"

#include <nlohmann/json.hpp>

namespace offload {

void to_json(nlohmann::json& json, const Place& place);
void from_json(const nlohmann::json& json, Place& place);
void to_json(nlohmann::json& json, const Finding& finding);
/// Throws Error for a kind that this version does not know.
void from_json(const nlohmann::json& json, Finding& finding);
/// Everything in a pattern except its measures, which are stored in a binary file.
nlohmann::json description_of(const Pattern& pattern);
Pattern pattern_from(const nlohmann::json& description);

/// Parses JSON that we stored, and returns a discarded value if it is damaged. We store only whole
/// numbers, so a float counts as damage: converting a large one to an integer would be undefined.
nlohmann::json parse_record(std::string_view text);
/// Bytes that are not UTF-8 become U+FFFD. Without `indent`, the text is one line.
std::string json_text(const nlohmann::json& json, int indent = -1);

} // namespace offload
