#pragma once

#include "server/engine/context/run_context.h"

namespace offload::agent {

/// The innermost frame of this thread outside the agent and the offload runtimes.
engine::HostFrame find_host_frame();

} // namespace offload::agent
