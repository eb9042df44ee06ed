#pragma once

#include "client/results/results.h"
#include "server/contracts/json.h"

namespace offload::client {

/// The fields that every analysis's report has.
nlohmann::json json_summary(const Results& results);

} // namespace offload::client
