#include "server/contracts/leftovers.h"

#include "server/base/text.h"
#include "server/contracts/locations.h"

#include <chrono>
#include <set>
#include <thread>
#include <unistd.h>

namespace offload {

namespace {

/// Finds the processes by their environment, because they have lost their parents. A process that
/// has ended has no environment, so it is not found.
std::vector<pid_t> find_leftovers(const Path& run_directory, pid_t session) {
    const std::string mark = std::string(variable::run_directory) + "=" + run_directory.string();
    std::vector<pid_t> found;
    for (const Path& entry : list_directory("/proc")) {
        const auto id = static_cast<pid_t>(parse_number(entry.filename().string()).value_or(0));
        if (id != 0 && getsid(id) == session &&
            contains(split(try_read_file(entry / "environ").value_or(""), {"\0", 1}), mark)) {
            found.push_back(id);
        }
    }
    return found;
}

} // namespace

size_t end_leftovers(const Path& run_directory, pid_t session) {
    std::set<pid_t> ended;
    // The processes may fork meanwhile, so we look again. The rounds are limited, because a process
    // that is stuck in a driver never ends.
    for (int round = 0; round < 100; ++round) {
        const std::vector<pid_t> left = find_leftovers(run_directory, session);
        if (left.empty()) {
            break;
        }
        for (const pid_t process : left) {
            kill(process, SIGKILL);
            ended.insert(process);
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return ended.size();
}

} // namespace offload
