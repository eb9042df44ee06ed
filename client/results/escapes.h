#pragma once

#include "server/base/files.h"
#include "server/base/text.h"

namespace offload::client {

/// Says which of a run's processes offloaded without the agent, and why. Those that the glob
/// `of_interest` does not name are left out, unless it is empty.
Strings describe_escapes(const Path& run, const std::string& of_interest);

} // namespace offload::client
