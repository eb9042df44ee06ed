// The JSON form of a finding, which reports, result directories and messages share.
#pragma once

#include "server/contracts/pattern.h"

#include <nlohmann/json.hpp>

namespace offload {

using Json = nlohmann::json;

void to_json(Json& json, const Place& place);
void from_json(const Json& json, Place& place);
void to_json(Json& json, const Finding& finding);
/// Throws Error for a kind that this version does not know.
void from_json(const Json& json, Finding& finding);
/// Everything in a pattern except its measures, which are stored in a binary file.
Json description_of(const Pattern& pattern);
Pattern pattern_from(const Json& description);

/// Parses JSON that we stored, and returns a discarded value if it is damaged. We store only whole
/// numbers, so a float counts as damage: converting a large one to an integer would be undefined.
Json parse_record(std::string_view text);
/// Bytes that are not UTF-8 become U+FFFD. Without `indent`, the text is one line.
std::string json_text(const Json& json, int indent = -1);
/// Returns the text as JSON would store it, with U+FFFD for each byte that is not UTF-8.
std::string as_utf8(const std::string& text);

} // namespace offload
