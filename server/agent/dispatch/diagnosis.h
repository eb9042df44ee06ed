// After gdb has seen a crash or a hang, the program is run again with checks to find the cause.
// This file serves that second run.
#pragma once

#include "server/engine/context/run.h"

#include <csignal>

namespace offload::agent {

/// Counts a launch, and ends the process if it is past the one at which gdb's run ended. gdb counts
/// only the kernels that we have a copy of, so for any other this returns false.
bool goes_on_in_diagnosis(bool has_copy);

/// While it observes a checked launch, a fatal signal or an endless loop is noted with its line and
/// work-item, and ends the process.
class Diagnosis final : public engine::Observer {
public:
    Diagnosis() = default;
    Diagnosis(const Diagnosis&) = delete;
    Diagnosis& operator=(const Diagnosis&) = delete;
    ~Diagnosis() override;

    void begin(const engine::Run& run, const void* const* arguments) override;

private:
    std::optional<struct sigaction> displaced_;
};

} // namespace offload::agent
