#pragma once

#include "server/contracts/messages.h"

namespace offload::agent {

/// What the client asked for. Its checks are none in a run that only debugs.
const Analysis& analysis();
std::string process_name();
bool is_of_interest();
/// Whether this process is being checked.
bool is_analysed();

} // namespace offload::agent
