// Describes API calls for `offload catch api` and `offload catch error`.
#pragma once

#include "server/agent/level_zero/api/functions.h"

namespace offload::agent::level_zero {

void catch_call(const CallInfo& call, const Words& arguments);
void catch_failure(const CallInfo& call, const Words& arguments, ze_result_t result);

} // namespace offload::agent::level_zero
