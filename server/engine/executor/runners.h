// Runs one launch on several threads. It does not protect the threads from each other;
// server/engine/checks/parallel_run.h does that.
#pragma once

#include "server/engine/context/run.h"

namespace offload::engine {

/// How many cores this process may use.
size_t core_count();
/// How many threads can have stacks for the launch without using up the process's mappings.
size_t most_runners(const Run& run);

/// The threads, which are started when they are first needed. The caller's thread is one of them.
class Runners {
public:
    /// `scratch` is a folder for temporary files.
    explicit Runners(Path scratch);
    Runners(const Runners&) = delete;
    Runners& operator=(const Runners&) = delete;
    ~Runners();

    /// Runs the work-groups on one thread for each observer, and each thread's groups in order.
    /// Returns false if some were not run, because one was abandoned or a thread could not be set
    /// up.
    bool run(const Run& run, Observers observers);

private:
    class Runner;

    void start(size_t count);
    void give_back_stacks();

    Path scratch_;
    pid_t process_ = 0;
    std::vector<std::unique_ptr<Runner>> all_;
};

} // namespace offload::engine
