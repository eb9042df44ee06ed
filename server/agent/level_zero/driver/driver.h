// The driver for a machine with no Level Zero GPU. It has one device, which poses as a GPU and
// gives out the host's memory. The adapter always stands above it: that keeps commands in order and
// runs the kernels, so this driver does each command that it is given at once.
#pragma once

#include "server/agent/level_zero/api/functions.h"

namespace offload::agent::level_zero::driver {

/// The functions that it lacks are null.
Functions functions();
/// Tests what the specification demands of any call: that no required pointer is null, and that
/// each handle is a live object of the right type. The functions depend on it.
ze_result_t validate(const CallInfo& call, const Words& arguments);

} // namespace offload::agent::level_zero::driver
