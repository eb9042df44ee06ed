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
/// All but its measures.
nlohmann::json description_of(const Pattern& pattern);
Pattern pattern_from(const nlohmann::json& description);

/// A record that we stored; discarded if it does not parse. All our numbers are whole, so a float
/// is damage too, and converting a large one would be undefined.
nlohmann::json parse_record(std::string_view text);
/// Bytes that are not UTF-8 become U+FFFD. With no `indent`, it is one line.
std::string json_text(const nlohmann::json& json, int indent = -1);

} // namespace offload
