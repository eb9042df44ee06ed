// Intel Inspector's command line, for people whose scripts still use it.
#pragma once

#include "server/base/text.h"

namespace offload::client {

bool is_inspector_option(const std::string& word);
/// Translates Inspector's options to those of `check`. Throws Error for an option that has no
/// counterpart.
Strings translate_inspector_options(const Strings& words);

} // namespace offload::client
