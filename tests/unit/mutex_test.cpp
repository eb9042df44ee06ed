#include "server/base/error.h"
#include "server/base/mutex.h"

#include <gmock/gmock.h>

#include <latch>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace offload {
namespace {

using testing::ExitedWithCode;

/// Ends the process with status 0 if it gets the lock. The alarm turns a hang into a failure.
[[noreturn]] void lock_and_end(Mutex& mutex) {
    alarm(20);
    mutex.lock();
    _exit(0);
}

TEST(Mutexes, LockingTwiceThrowsAndKeepsTheLock) {
    Mutex mutex;
    {
        const std::scoped_lock lock(mutex);
        EXPECT_THROW(mutex.lock(), Error);
        EXPECT_TRUE(mutex.is_held_by_this_thread());
        std::jthread([&] { EXPECT_FALSE(mutex.is_held_by_this_thread()); }).join();
    }
    EXPECT_FALSE(mutex.is_held_by_this_thread());
}

TEST(Mutexes, AForkReleasesOnlyWhatOtherThreadsHold) {
    Mutex ours;
    Mutex theirs;
    std::latch held(1);
    std::latch forked(1);
    const std::jthread other([&] {
        const std::scoped_lock lock(theirs);
        held.count_down();
        forked.wait();
    });
    held.wait();
    const std::scoped_lock lock(ours);
    const pid_t child = fork();
    if (child == 0) {
        ours.is_held_by_this_thread() ? lock_and_end(theirs) : _exit(1);
    }
    forked.count_down();
    int status = 0;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_PRED1(ExitedWithCode(0), status);
}

TEST(Mutexes, ExitHandlersCanLockWhatTheExitingThreadHeld) {
    static Mutex mutex;
    const pid_t child = fork();
    if (child == 0) {
        mutex.lock();
        std::atexit([] { lock_and_end(mutex); });
        std::exit(1);
    }
    int status = 0;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_PRED1(ExitedWithCode(0), status);
}

} // namespace
} // namespace offload
