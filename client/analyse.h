// The commands that make and read results. Each returns the exit status.
#pragma once

#include "client/options.h"

namespace offload::client {

int perform(const CheckOptions& options);
int perform(const ReportOptions& options);
int perform(const SuppressOptions& options);

} // namespace offload::client
