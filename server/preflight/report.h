#pragma once

#include "server/preflight/route.h"

namespace offload::preflight {

std::string text_report(const Checks& checks, const Decision& decision, bool colour);
std::string json_report(const Checks& checks, const Decision& decision);

} // namespace offload::preflight
