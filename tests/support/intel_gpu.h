// Intel's real GPU drivers can run with no GPU behind them. They then build kernels, order commands
// and migrate shared memory, but they run and copy nothing.
#pragma once

#include "server/base/process.h"

namespace offload::test {

/// Makes either driver simulate a discrete Arc card.
inline void simulate_arc_card(EnvironmentChanges& environment) {
    environment["NEOReadDebugKeys"] = "1";
    environment["SetCommandStreamReceiver"] = "1";
    environment["AUBDumpCaptureFileName"] = "/dev/null";
    environment["ProductFamilyOverride"] = "dg2";
    environment["HardwareInfoOverride"] = "2x4x16";
}

} // namespace offload::test
