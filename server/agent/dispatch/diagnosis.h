// For a run whose purpose is to explain a crash or a hang that gdb has seen.
#pragma once

#include "server/engine/memory/order.h"

#include <csignal>

namespace offload::agent::checks {

/// While it lasts, a fatal signal or too long a wait is noted with its line and work-item,
/// and ends the process.
class Diagnosis {
public:
    explicit Diagnosis(const Command& launch);
    Diagnosis(const Diagnosis&) = delete;
    Diagnosis& operator=(const Diagnosis&) = delete;
    ~Diagnosis();

private:
    struct sigaction displaced_{};
};

} // namespace offload::agent::checks
