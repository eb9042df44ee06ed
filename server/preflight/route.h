// Chooses a route from the user's request and the results of the rules.
#pragma once

#include "server/preflight/rules/check.h"

namespace offload::preflight {

struct Decision {
    std::optional<Route> route; ///< None if no route that the request allows can work.
    /// Names the route and why it was taken, or says why there is none.
    std::string explanation;
    /// The OpenCL device that the program uses on the `cpu` and `host` routes.
    OpenClProbe::Device device;
};

Decision choose_route(const Facts& facts, const Checks& checks);
std::string name_of(Route route);

} // namespace offload::preflight
