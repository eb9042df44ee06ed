#pragma once

#include "server/engine/checks/areas.h"

namespace offload::agent::checks {

/// Checks the launch that it is given to, and marks its command as run when that is over.
std::shared_ptr<Observer> check_launch(CommandPointer command, Bindings bindings);
/// For a launch that the vendor runs, or nobody: whatever it may have written counts as written.
void assume_written(const Bindings& bindings);

} // namespace offload::agent::checks
