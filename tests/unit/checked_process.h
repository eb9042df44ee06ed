// Makes the test's own process a checked one, with no server, gdb or offload API.
#pragma once

#include "server/agent/host_model/call.h"
#include "server/base/text.h"

#include <gmock/gmock.h>

namespace offload::agent {

/// The agent's state lasts as long as the process, so all tests share one analysis. It has every
/// check, and selects the kernel "scale". Each test runs inside one API call.
class CheckedProcess : public testing::Test {
protected:
    void SetUp() override;

    /// A handle that no test has used before.
    static Handle new_handle();
    /// The kinds that have been reported since the last call, or else since the test began.
    Strings new_findings();

private:
    std::optional<Call> call_;
    std::map<std::string, uint64_t> counts_; ///< By kind.
};

} // namespace offload::agent
