#include "server/agent/page_watch/sleepers.h"

#include "server/base/files.h"
#include "server/base/text.h"

#include <algorithm>
#include <atomic>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>
#include <utility>

namespace offload::agent::page_watch {

namespace {

constexpr std::chrono::milliseconds time_to_sleep(300);
/// After this many waits have timed out, we assume that some thread never sleeps, and stop waiting.
constexpr int max_timeouts = 3;

struct Census {
    std::vector<Sleeper> sleepers;
    bool some_run = false;
    bool some_wait_otherwise = false;
};

Census take_census() {
    Census census;
    for (const Path& thread : list_directory("/proc/self/task")) {
        const uint64_t id = parse_number(thread.filename().string()).value_or(0);
        if (std::cmp_equal(id, gettid())) {
            continue;
        }
        const Strings status = split(try_read_file(thread / "status").value_or(""));
        const auto sleeps = std::ranges::find(status, "voluntary_ctxt_switches:");
        // The file has the call's number, its six arguments, the stack pointer and the pc.
        const Strings call = split(try_read_file(thread / "syscall").value_or(""));
        const auto field = [&](size_t index) {
            return parse_number(call.at(index).substr(2), 16).value_or(0);
        };
        if (call.size() < 9 || status.end() - sleeps < 2) {
            census.some_run = true;
        } else if (const uint64_t operation = field(2) & static_cast<uint32_t>(FUTEX_CMD_MASK);
                   call[0] == std::to_string(SYS_futex) && field(4) == 0 &&
                   (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET)) {
            census.sleepers.push_back(
                {id, field(1), field(7), parse_number(sleeps[1]).value_or(0)});
        } else {
            // A thread that has just started or woken may be held up in the system for an instant.
            const bool passing = std::ranges::find(status, "(sleeping)") == status.end();
            (passing ? census.some_run : census.some_wait_otherwise) = true;
        }
    }
    return census;
}

std::optional<std::vector<Sleeper>> sleepers_in(Census census) {
    if (census.some_run || census.some_wait_otherwise) {
        return std::nullopt;
    }
    return std::move(census.sleepers);
}

} // namespace

std::optional<std::vector<Sleeper>> find_sleepers() {
    return sleepers_in(take_census());
}

std::optional<std::vector<Sleeper>> await_sleepers() {
    static std::atomic<int> timeouts = 0;
    const auto deadline = std::chrono::steady_clock::now() + time_to_sleep;
    Census census = take_census();
    while (census.some_run && !census.some_wait_otherwise && timeouts < max_timeouts) {
        if (std::chrono::steady_clock::now() > deadline) {
            ++timeouts;
            break;
        }
        std::this_thread::sleep_for(std::chrono::microseconds(200));
        census = take_census();
    }
    return sleepers_in(std::move(census));
}

} // namespace offload::agent::page_watch
