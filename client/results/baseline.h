// Matches findings with a baseline's, which an earlier release may have placed less well.
#pragma once

#include "server/contracts/finding.h"

#include <set>

namespace offload::client {

void add_to_baseline(std::set<std::string>& baseline, const Finding& finding);
bool is_in_baseline(const std::set<std::string>& baseline, const Finding& finding);

} // namespace offload::client
