#pragma once

#include "server/preflight/route.h"

namespace offload::client {

struct Setup {
    EnvironmentChanges environment;
    std::vector<Path> preloads;
};

/// What the program needs in its environment to take the route.
Setup setup_for(preflight::Route route, const preflight::Facts& facts,
                const preflight::Decision& decision);

} // namespace offload::client
