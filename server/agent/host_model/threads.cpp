#include "server/agent/host_model/threads.h"

#include "server/base/files.h"
#include "server/base/text.h"
#include "server/base/thread_mark.h"

#include <algorithm>
#include <sys/syscall.h>
#include <unistd.h>

namespace offload::agent {

namespace {

void change_mark(int how, sigset_t* before) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, mark_signal());
    pthread_sigmask(how, &one, before);
}

std::vector<Path> other_program_threads() {
    std::vector<Path> threads = list_directory("/proc/self/task");
    std::erase_if(threads, [](const Path& thread) {
        const std::string status = try_read_file(thread / "status").value_or("");
        const size_t field = status.find("SigBlk:");
        if (field == std::string::npos || thread.filename() == std::to_string(gettid())) {
            return true;
        }
        const uint64_t blocked =
            parse_number(split(status.substr(field + 7, 20)).at(0), 16).value_or(0);
        const auto blocks = [&](int signal) { return ((blocked >> (signal - 1)) & 1) != 0; };
        return blocks(mark_signal()) && !blocks(signal_beside_mark());
    });
    return threads;
}

} // namespace

RuntimeMark::RuntimeMark() {
    change_mark(SIG_BLOCK, &mask_);
}

RuntimeMark::~RuntimeMark() {
    if (sigismember(&mask_, mark_signal()) == 0) {
        change_mark(SIG_UNBLOCK, nullptr);
    }
}

bool other_threads_are_blocked(pid_t except) {
    return std::ranges::all_of(other_program_threads(), [&](const Path& thread) {
        if (thread.filename() == std::to_string(except)) {
            return true;
        }
        // The file has the system call's number and then its arguments. A futex's fourth is its
        // time limit.
        const Strings call = split(try_read_file(thread / "syscall").value_or(""));
        return call.size() > 4 && call[0] == std::to_string(SYS_futex) && call[4] == "0x0";
    });
}

} // namespace offload::agent
