#pragma once

#include "server/engine/patterns/tally.h"

namespace offload::agent::patterns {

/// Adds a launch's tallies to the process's results. Until `final`, a later call replaces them.
void record(const std::vector<const Tally*>& tallies, const std::string& kernel,
            const std::string& annotation, double scale, bool final);

} // namespace offload::agent::patterns
