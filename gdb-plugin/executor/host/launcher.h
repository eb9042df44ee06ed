#pragma once

#include "gdb-plugin/executor/state/agent.h"
#include "server/base/files.h"

namespace offload::plugin {

/// Moves gdb from a launcher, such as a script, to the launcher's child that offloads.
class Launcher {
public:
    Launcher(Agent& agent, Path run_directory);

    /// Writes the file that lets the program's children ask gdb to move to them. We cannot know yet
    /// whether the program is a launcher.
    void allow_hand_over();
    void forbid_hand_over() const;
    /// If the stop is a child's request, moves gdb to that child and returns true.
    bool hand_over(const gdb::Stop& stop);

private:
    void return_to_launcher();
    void end_launcher() const;

    Agent& agent_;
    Path run_directory_;
    std::string program_;
    int inferior_ = 0;
    int launcher_ = 0;
    int child_ = 0;
};

} // namespace offload::plugin
