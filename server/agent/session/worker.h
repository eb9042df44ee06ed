#pragma once

#include <functional>

namespace offload::agent {

/// Runs `job` on the agent's own thread, after the jobs given before it.
void run_on_worker(std::function<void()> job);

} // namespace offload::agent
