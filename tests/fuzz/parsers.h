#pragma once

#include "server/base/files.h"
#include "server/base/text.h"

#include <array>
#include <map>

namespace offload::fuzz {

/// Feeds one input to a parser, and to the code that relies on what it gives. It may write files
/// in `scratch`. Error is a proper refusal; any other exception is a bug.
using Parser = void (*)(const std::string& input, const Path& scratch);
const std::map<std::string, Parser>& parsers();

/// Stands between the parts of an input that is several files or fields.
constexpr std::string_view divider = "\n--\n";
/// The parts of an input for "results".
constexpr std::array result_files{"run.json", "ending.json", "process-1.jsonl",
                                  "process-1.measures", "process-1.counters"};

/// Good inputs in the formats that are not text. seeds/ has the others.
Strings make_seeds(const std::string& parser, const Path& scratch);

} // namespace offload::fuzz
