#pragma once

#include "server/preflight/route.h"

namespace offload::client {

struct Setup {
    EnvironmentChanges environment;
    std::vector<Path> preloads;
    Strings remarks; ///< Which of the user's own settings were changed, and why.
};

/// What the program needs in its environment to take the route.
Setup setup_for(preflight::Route route, const preflight::Facts& facts,
                const preflight::Decision& decision);

} // namespace offload::client
