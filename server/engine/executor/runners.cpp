#include "server/engine/executor/runners.h"

#include "server/base/error.h"
#include "server/base/own_page.h"
#include "server/base/thread_mark.h"
#include "server/engine/executor/work_group.h"

#include <condition_variable>
#include <csignal>
#include <latch>
#include <mutex>
#include <thread>
#include <unistd.h>

namespace offload::engine {

namespace {

/// With so many batches, no thread is left with much to do when the others are done.
constexpr uint64_t batches_per_runner = 32;
/// All threads together keep at most so many stacks for the next launch.
constexpr size_t stacks_kept_by_runners = 2048;

/// The groups of a launch, handed out in batches.
class Supply {
public:
    Supply(uint64_t groups, size_t runners)
        : groups_(groups), batch_(std::max<uint64_t>(1, groups / runners / batches_per_runner)) {}

    /// Returns a function with which one thread claims its next group.
    auto claimer() {
        return [this, next = uint64_t{0}, end = uint64_t{0}]() mutable -> std::optional<uint64_t> {
            if (next == end) {
                next = unclaimed_.fetch_add(batch_);
                end = next + batch_;
            }
            return next < groups_ && !is_cut_off() ? std::optional(next++) : std::nullopt;
        };
    }
    void cut_off() { cut_off_ = true; }
    [[nodiscard]] bool is_cut_off() const { return cut_off_; }

private:
    uint64_t groups_;
    uint64_t batch_;
    std::atomic<uint64_t> unclaimed_ = 0;
    std::atomic<bool> cut_off_ = false;
};

} // namespace

/// A thread with a workplace, and with its own copy of each module that it has run.
class alignas(own_page) Runners::Runner {
public:
    /// A runner without a thread of its own works on the caller's thread.
    explicit Runner(bool has_thread) {
        if (!has_thread) {
            return;
        }
        // The program's signals are for its own threads.
        sigset_t blocked;
        sigset_t before;
        sigfillset(&blocked);
        for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, signal_beside_mark()}) {
            sigdelset(&blocked, signal);
        }
        pthread_sigmask(SIG_SETMASK, &blocked, &before);
        const std::unique_ptr<sigset_t, void (*)(sigset_t*)> restore(
            &before, [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); });
        thread_ = std::jthread([this] { serve(); });
        pthread_setname_np(thread_.native_handle(), "kernels");
    }
    Runner(const Runner&) = delete;
    Runner& operator=(const Runner&) = delete;
    ~Runner() {
        start([this] { is_ending_ = true; });
    }

    void start(std::function<void()> job) {
        const std::scoped_lock lock(mutex_);
        job_ = std::move(job);
        started_.notify_one();
    }

    /// Throws Error if it cannot run this launch.
    void prepare(const Run& run, const Path& scratch) {
        workplace_.reserve(run.launch.range, run.kernel);
        const Module& original = *run.kernel.module;
        const Module& copy =
            copies_.try_emplace(&original, original.compiled(), workplace_.globals, scratch)
                .first->second;
        if (!copy.problem().empty()) {
            throw Error(copy.problem());
        }
        kernel_ = copy.find(run.launch.kernel);
    }

    /// `claim` gives the next group to run. Returns false if one was abandoned.
    template <typename Claim> bool run(const Run& run, Observer* observer, Claim claim) {
        const Arguments arguments(run);
        WorkGroup group(run, arguments, workplace_);
        const Run own = run.in(*kernel_);
        observer->begin(own, arguments.pointers());
        const Size3 groups = run.launch.range.groups();
        while (const std::optional<uint64_t> next = claim()) {
            if (!group.run(unflatten(*next, groups), *kernel_, {&observer, 1})) {
                return false;
            }
        }
        return true;
    }

    void keep_stacks(size_t most) { workplace_.stacks.keep_at_most(most); }

private:
    void serve() {
        while (!is_ending_) {
            std::unique_lock lock(mutex_);
            started_.wait(lock, [&] { return job_ != nullptr; });
            const std::function<void()> job = std::exchange(job_, nullptr);
            lock.unlock();
            job();
        }
    }

    Workplace workplace_;
    std::map<const Module*, Module> copies_;
    const LoadedKernel* kernel_ = nullptr;
    std::mutex mutex_;
    std::condition_variable started_;
    std::function<void()> job_;
    bool is_ending_ = false;
    std::jthread thread_;
};

size_t core_count() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                           : std::thread::hardware_concurrency();
}

size_t most_runners(const Run& run) {
    return std::max<size_t>(1,
                            StackPool::most_stacks() / stacks_needed(run.launch.range, run.kernel));
}

Runners::Runners(Path scratch) : scratch_(std::move(scratch)) {}

Runners::~Runners() = default;

void Runners::start(size_t count) {
    // A child of `fork` has none of its parent's threads, so it cannot even wait for them to end.
    if (const pid_t self = getpid(); std::exchange(process_, self) != self) {
        std::ranges::for_each(all_, &std::unique_ptr<Runner>::release);
        all_.clear();
    }
    while (all_.size() < count) {
        all_.push_back(std::make_unique<Runner>(!all_.empty()));
    }
}

void Runners::give_back_stacks() {
    for (const auto& runner : all_) {
        runner->keep_stacks(stacks_kept_by_runners / all_.size());
    }
}

bool Runners::run(const Run& run, Observers observers) {
    try {
        start(observers.size());
        for (const auto& runner : std::span(all_).first(observers.size())) {
            runner->prepare(run, scratch_);
        }
    } catch (const std::exception&) {
        give_back_stacks();
        return false;
    }
    Supply supply(volume(run.launch.range.groups()), observers.size());
    // The latch is shared, because a thread may still be inside count_down when the wait ends.
    const auto done = std::make_shared<std::latch>(observers.size());
    const auto work = [&, done](size_t index) {
        try {
            if (!all_[index]->run(run, observers[index], supply.claimer())) {
                supply.cut_off();
            }
        } catch (const std::exception&) {
            supply.cut_off();
        }
        done->count_down();
    };
    for (size_t index = 1; index < observers.size(); ++index) {
        all_[index]->start([work, index] { work(index); });
    }
    work(0);
    done->wait();
    give_back_stacks();
    return !supply.is_cut_off();
}

} // namespace offload::engine
