// What a program that has OpenMP target regions needs in its environment.
#pragma once

#include "client/environment.h"
#include "server/contracts/messages.h"

namespace offload::client {

/// Whether a launcher's arguments, or its script, name a program that has target regions.
bool launches_openmp(const preflight::Program& launcher, const Strings& arguments);
void set_up_openmp(const preflight::Facts& facts, Setup& setup);
/// The user's own options come first, so those that the results depend on prevail.
std::string sanitizer_options(const Analysis& analysis);

} // namespace offload::client
