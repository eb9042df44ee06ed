// Intel Inspector's command line, for people whose scripts still use it.
#pragma once

#include "server/base/text.h"

namespace offload::client {

bool is_inspector_option(const std::string& word);
/// The same request in the options of `check`. Throws Error for one that has no counterpart.
Strings translate_inspector_options(const Strings& words);

} // namespace offload::client
