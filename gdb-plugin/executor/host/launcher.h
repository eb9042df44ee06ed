#pragma once

#include "gdb-plugin/executor/state/agent.h"
#include "server/base/files.h"

namespace offload::plugin {

/// Takes gdb from a script, or any other launcher, to the child of it that uses OpenCL.
class Launcher {
public:
    Launcher(Agent& agent, Path run_directory);

    /// The program that gdb started is running, and may turn out to be a launcher.
    void offer();
    void withdraw() const;
    /// Returns whether the stop was a child's request, which has then been met.
    bool hand_over(const gdb::Stop& stop);

private:
    void go_back();
    void finish() const;

    Agent& agent_;
    Path run_directory_;
    std::string program_;
    int inferior_ = 0;
    int launcher_ = 0;
    int child_ = 0;
};

} // namespace offload::plugin
