#include "server/engine/executor/runners.h"

#include "server/agent/session/debugger.h"
#include "server/base/error.h"
#include "server/base/files.h"
#include "server/base/imports.h"
#include "server/base/own_page.h"
#include "server/base/shared.h"
#include "server/base/thread_mark.h"
#include "server/contracts/locations.h"
#include "server/engine/executor/work_group.h"

#include <condition_variable>
#include <csignal>
#include <dlfcn.h>
#include <functional>
#include <latch>
#include <thread>
#include <unistd.h>

namespace offload::agent {

namespace {

/// Enough that no thread is left with much to do when the others are done.
constexpr uint64_t batches_per_runner = 32;
/// By all threads together, for the next launch.
constexpr size_t stacks_kept = 2048;

/// A thread, and its own copy of all that kernels have in global variables.
class alignas(own_page) Runner {
public:
    /// The first one works on its caller's thread.
    explicit Runner(bool threaded) {
        if (!threaded) {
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
        std::thread thread([this] { serve(); });
        pthread_setname_np(thread.native_handle(), "kernels");
        thread.detach();
    }

    void start(std::function<void()> job) {
        const std::scoped_lock lock(mutex_);
        job_ = std::move(job);
        started_.notify_one();
    }

    /// Throws Error if it cannot run this launch.
    void prepare(const Launch& launch) {
        const Program::Slot& original = *launch.kernel;
        reserve(stacks_, launch.range, original);
        const Copy& copy = copy_of(*original.program);
        const uintptr_t offset =
            reinterpret_cast<uintptr_t>(original.entry) - original.program->object().bias;
        kernel_.program = original.program;
        kernel_.kernel = original.kernel;
        kernel_.runs_groups = original.runs_groups;
        kernel_.frame_bytes = original.frame_bytes;
        kernel_.entry = reinterpret_cast<KernelEntry>(copy.bias + offset);
        module_ = &copy;
    }

    /// `claim` gives the next groups to run. Returns false if one was abandoned.
    template <typename Claim> bool run(const Launch& launch, Observer& observer, Claim claim) {
        const ArgumentBlock arguments(launch.arguments);
        WorkGroup group(launch, arguments, {ids_, state_, debugger_, stacks_, module_});
        observer.begin(launch, arguments.pointers());
        const Size3 count = group_count(launch.range);
        while (const std::optional<uint64_t> next = claim()) {
            if (!group.run(unflatten(*next, count), kernel_, &observer)) {
                return false;
            }
        }
        return true;
    }

    void keep_stacks(size_t most) { stacks_.keep_at_most(most); }

private:
    using Copy = LoadedObject;

    /// A module keeps its __local variables in its own data, so it is loaded anew.
    const Copy& copy_of(const Program& program) {
        if (const auto found = copies_.find(&program); found != copies_.end()) {
            return found->second;
        }
        static uint64_t serial = 0;
        const TemporaryDirectory folder(debugger::run_directory(), "runner-");
        const Path file = folder.path() / (module_prefix + std::to_string(++serial) + ".so");
        write_file(file, read_file(program.compiled().module));
        void* handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
        link_map* library = nullptr;
        if (handle == nullptr ||
            dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&library)) != 0) {
            throw Error(dlerror());
        }
        redirect_import(*library, "gdb_offload_ids", &ids_);
        redirect_import(*library, "gdb_offload_state", &state_);
        return copies_[&program] = object_at(reinterpret_cast<uintptr_t>(library->l_ld));
    }

    [[noreturn]] void serve() {
        while (true) {
            std::unique_lock lock(mutex_);
            started_.wait(lock, [&] { return job_ != nullptr; });
            const std::function<void()> job = std::exchange(job_, nullptr);
            lock.unlock();
            job();
        }
    }

    WorkItemIds ids_{};
    CheckState state_{};
    DebuggerState debugger_{}; ///< No debugger looks at it.
    StackPool stacks_;
    Program::Slot kernel_;
    const Copy* module_ = nullptr;
    std::map<const Program*, Copy> copies_;
    std::mutex mutex_;
    std::condition_variable started_;
    std::function<void()> job_;
};

std::deque<Runner>& runners(size_t count) {
    // A child of `fork` has none of its parent's threads.
    static auto& by_process = lasting<std::map<pid_t, std::deque<Runner>>>();
    std::deque<Runner>& all = by_process[getpid()];
    while (all.size() < count) {
        all.emplace_back(!all.empty());
    }
    return all;
}

/// The groups of a launch, handed out in batches.
class Supply {
public:
    Supply(uint64_t groups, size_t runners)
        : groups_(groups), batch_(std::max<uint64_t>(1, groups / runners / batches_per_runner)) {}

    /// For one thread.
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

size_t core_count() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                           : std::thread::hardware_concurrency();
}

size_t most_runners(const Launch& launch) {
    return std::max<size_t>(1,
                            StackPool::most_stacks() / stacks_needed(launch.range, *launch.kernel));
}

bool run_in_parallel(const Launch& launch, std::span<Observer* const> observers) {
    std::deque<Runner>* all = nullptr;
    const auto release_stacks = [&] {
        for (size_t index = 0; all != nullptr && index < all->size(); ++index) {
            (*all)[index].keep_stacks(stacks_kept / all->size());
        }
    };
    try {
        all = &runners(observers.size());
        std::for_each_n(all->begin(), observers.size(),
                        [&](Runner& each) { each.prepare(launch); });
    } catch (const std::exception&) {
        release_stacks();
        return false;
    }
    const Size3 count = group_count(launch.range);
    Supply supply(count[0] * count[1] * count[2], observers.size());
    // Shared, since a thread may still be in count_down when the wait ends.
    const auto done = std::make_shared<std::latch>(observers.size());
    const auto work = [&, done](size_t index) {
        try {
            if (!(*all)[index].run(launch, *observers[index], supply.claimer())) {
                supply.cut_off();
            }
        } catch (const std::exception&) {
            supply.cut_off();
        }
        done->count_down();
    };
    runs_in_parallel = true;
    for (size_t index = 1; index < observers.size(); ++index) {
        (*all)[index].start([work, index] { work(index); });
    }
    work(0);
    done->wait();
    runs_in_parallel = false;
    release_stacks();
    return !supply.is_cut_off();
}

} // namespace offload::agent
