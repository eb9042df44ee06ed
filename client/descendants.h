#pragma once

#include "client/results/directory.h"
#include "client/server.h"

#include <map>

namespace offload::client {

/// The process and all of its descendants that are still running.
std::vector<pid_t> family_of(pid_t ancestor);

/// The program's processes, including those that have left its session or outlived their parents.
class Descendants {
public:
    /// From now on, orphans become this process's children.
    Descendants(const Server& server, Path run);

    /// Reaps the orphans that have ended, and returns the processes that still run. It never reaps
    /// `program`, because the caller needs its exit status.
    std::vector<pid_t> survey(pid_t program);
    /// Whether any of the processes offloads, or names an offloading program in its command line or
    /// script.
    [[nodiscard]] bool may_offload(const std::vector<pid_t>& processes) const;
    /// Leaves a mark for each process that offloaded without the follower and the agent. Adds a
    /// note to `ending` about the processes that are `left` running.
    void record_leftovers(const std::vector<pid_t>& left, Ending& ending) const;

private:
    [[nodiscard]] bool has_agent(pid_t process) const;

    const Server& server_;
    Path run_;
    /// The server, and any children that this process had before it became gdb-offload.
    std::set<pid_t> inherited_;
    /// The executable with which each process was last seen to have the follower.
    std::map<pid_t, std::string> followed_;
    /// The processes that had an offload runtime but no follower, each with the contents of its
    /// mark.
    std::map<pid_t, std::string> unfollowed_;
};

} // namespace offload::client
