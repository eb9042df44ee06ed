#pragma once

#include "client/results/directory.h"
#include "client/server.h"

#include <map>

namespace offload::client {

/// The process and all that it has started, as far as they are still running.
std::vector<pid_t> family_of(pid_t ancestor);

/// The program's processes, including those that have left its session or outlived their parents.
class Descendants {
public:
    /// From now on, orphans become this process's children.
    Descendants(const Server& server, Path run);

    /// Reaps the orphans that have ended, and returns the processes that still run.
    /// The end of `program` is left to the caller.
    std::vector<pid_t> survey(pid_t program);
    /// Whether any of them offloads, or has a program that does in its command or its script.
    [[nodiscard]] bool may_offload(const std::vector<pid_t>& processes) const;
    /// Marks those that escaped the follower, and describes those that are `left` running.
    void conclude(const std::vector<pid_t>& left, Ending& ending) const;

private:
    [[nodiscard]] bool has_agent(pid_t process) const;

    const Server& server_;
    Path run_;
    /// The server, and any children that this process had before it became gdb-offload.
    std::set<pid_t> inherited_;
    /// The executable with which each process was last seen to have the follower.
    std::map<pid_t, std::string> followed_;
    /// Those that were seen with an offload runtime and no follower, each with its mark.
    std::map<pid_t, std::string> unfollowed_;
};

} // namespace offload::client
