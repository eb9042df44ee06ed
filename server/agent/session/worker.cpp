#include "server/agent/session/worker.h"

#include "server/base/own_page.h"
#include "server/base/shared.h"

#include <condition_variable>
#include <deque>
#include <pthread.h>
#include <thread>

namespace offload::agent {

namespace {

class alignas(own_page) Worker {
public:
    Worker() {
        std::thread thread([this] { work(); });
        pthread_setname_np(thread.native_handle(), "kernels");
        thread.detach();
    }

    void add(std::function<void()> job) {
        const std::scoped_lock lock(mutex_);
        jobs_.push_back(std::move(job));
        added_.notify_one();
    }

private:
    std::function<void()> take() {
        std::unique_lock lock(mutex_);
        added_.wait(lock, [&] { return !jobs_.empty(); });
        std::function<void()> job = std::move(jobs_.front());
        jobs_.pop_front();
        return job;
    }

    [[noreturn]] void work() {
        while (true) {
            take()();
        }
    }

    std::mutex mutex_;
    std::condition_variable added_;
    std::deque<std::function<void()>> jobs_;
};

} // namespace

void run_on_worker(std::function<void()> job) {
    static auto& worker = lasting<Worker>();
    worker.add(std::move(job));
}

} // namespace offload::agent
