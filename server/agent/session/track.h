#pragma once

#include "server/agent/session/analysis.h"
#include "server/agent/session/debugger.h"

namespace offload::agent {

/// Does the agent's own bookkeeping for an API call, if the process is debugged or analysed. A
/// failure is reported to the user, and never reaches the program.
template <typename Work> void track(const Work& work) noexcept {
    try {
        if (debugger::attached() || is_analysed()) {
            work();
        }
    } catch (const std::exception& error) {
        debugger::remark(std::string("the agent lost track of an API call: ") + error.what());
    }
}

} // namespace offload::agent
