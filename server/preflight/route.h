// Chooses a route from the user's request and the results of the rules.
#pragma once

#include "server/preflight/rules/check.h"

namespace offload::preflight {

/// The driver behind our Level Zero adapter.
enum class LevelZeroDriver : uint8_t {
    none, ///< The program does not get the adapter.
    cpu,  ///< Our own driver, which shows the CPU as a GPU.
    vendor,
};

struct Decision {
    std::optional<Route> route; ///< None if no route that the request allows can work.
    /// Names the route and why it was taken, or says why there is none.
    std::string explanation;
    /// The OpenCL device that the program uses on the `cpu` and `host` routes.
    OpenClProbe::Device device;
    LevelZeroDriver level_zero = LevelZeroDriver::none;
    bool sycl_on_level_zero = false; ///< If not, SYCL is steered to OpenCL.
};

Decision choose_route(const Facts& facts, const Checks& checks);
std::string name_of(Route route);

} // namespace offload::preflight
