#pragma once

#include "server/base/files.h"
#include "server/base/text.h"

namespace offload::client {

/// Returns a note for each process of the run that offloaded without the agent, with the reason. If
/// the glob `of_interest` is not empty, only processes that match it are included.
Strings describe_escapes(const Path& run, const std::string& of_interest);

} // namespace offload::client
