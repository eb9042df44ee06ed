// What a program that has OpenMP target regions needs in its environment.
#pragma once

#include "client/environment.h"
#include "server/contracts/messages.h"

namespace offload::client {

/// Whether a launcher's arguments, or its script, name a program that has target regions.
bool launches_openmp(const preflight::Program& launcher, const Strings& arguments);
void set_up_openmp(const preflight::Facts& facts, Setup& setup);
/// The value for TSAN_OPTIONS. Our options follow the user's, so that ours win where the results
/// depend on them.
std::string sanitizer_options(const Analysis& analysis);

} // namespace offload::client
