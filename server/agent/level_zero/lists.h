// Records what the program appends to command lists, and submits it to streams.
#pragma once

#include "server/agent/level_zero/stream.h"

namespace offload::agent::level_zero {

/// Records the step, or submits it if the list is an immediate one. `as_given` makes the program's
/// own call.
ze_result_t append(List list, Step step, const std::function<ze_result_t()>& as_given);
/// For a call that changes a list, and whose arguments we cannot keep for later.
ze_result_t append_unrepeatable(const CallInfo& call, const Words& arguments,
                                const std::function<ze_result_t()>& as_given);
/// The program has fetched an extension's function, with which it can append commands unseen.
void distrust_lists(const std::string& call);
bool is_device_idle();

/// These are the calls that append commands.
void intercept_commands(Functions& table);

} // namespace offload::agent::level_zero
