#include "server/engine/checks/launch_check.h"

#include "server/agent/dispatch/diagnosis.h"
#include "server/agent/host_model/watch.h"
#include "server/agent/session/analysis.h"
#include "server/engine/checks/group_check.h"
#include "server/engine/checks/parallel.h"
#include "server/engine/checks/running.h"
#include "server/engine/executor/progress.h"

namespace offload::agent::checks {

namespace {

class LaunchCheck final : public GroupCheck {
public:
    LaunchCheck(CommandPointer command, Bindings bindings)
        : command_(std::move(command)), bindings_(std::move(bindings)) {}

    bool run_by_itself(const Launch& launch) override {
        lock_ = lock_world();
        command_->range = launch.range;
        progress_.emplace(launch);
        if (!command_->manifest->has_debug_info) {
            note("some kernels have no debug info, so their findings have no lines and their "
                 "variables are not checked for being unwritten. Build with -g -O0.");
        }
        if (parallel_.emplace(launch).is_promising()) {
            reached_ = parallel_->run(command_, bindings_, *progress_);
        }
        return reached_.has_value();
    }

    void begin(const Launch& launch, const void* const* arguments) override {
        running() = &running_.emplace(launch, arguments, command_, bindings_);
        if (analysis().diagnoses != Symptom::none) {
            diagnosis_.emplace(*command_);
        }
    }

    void start_group(const std::vector<uint32_t>& sub_groups) override {
        GroupCheck::start_group(sub_groups);
        progress_->start_group();
    }

    void skip_group() override {
        running()->races.skip_group();
        progress_->start_group();
        sampled_ = true;
    }

    void fail_assertion(const std::string& where, const std::string& expression) override {
        running()->findings.end();
        note(cause_prefix + Findings::who() + " of kernel " + command_->kernel->display_name +
             " at " + where + " failed the assertion `" + expression + "`.");
    }

    void end() override {
        const auto lock = lock_ ? std::move(lock_) : lock_world();
        if (running_) {
            conclude();
        }
        if (reached_) {
            parallel_->learn();
            watch_launch(command_, *reached_);
        }
        if (reached_ && world().order.is_out_of_epochs() &&
            includes(analysis().checks, Checks::races)) {
            note_incomplete("the process ran over 8 billion work-groups and barriers, and races "
                            "were not checked after that. Check the rest with --launch-skip.");
        }
        if (progress_) {
            progress_->finish();
        }
        if (!reached_ || sampled_) {
            assume_written(bindings_);
        }
        reached_.reset();
        world().order.mark_run(*command_);
    }

private:
    void conclude() {
        running()->findings.end();
        reached_ = running()->areas.buffers();
        for (const BufferPointer& buffer : *reached_) {
            if (running()->findings.is_spoiled(buffer->storage.get())) {
                buffer->storage->shadow.set({0, buffer->storage->size}, shadow::written);
            }
        }
        if (!running()->races.is_exact()) {
            note("kernel " + command_->kernel->display_name +
                 " synchronises through too many atomics to follow, so some of its races may be "
                 "missed.");
        }
        diagnosis_.reset();
        running() = nullptr;
        running_.reset();
    }

    CommandPointer command_;
    Bindings bindings_;
    std::unique_lock<std::recursive_mutex> lock_;
    std::optional<Parallel> parallel_;
    std::optional<Running> running_;
    std::optional<Diagnosis> diagnosis_;
    std::optional<std::set<BufferPointer>> reached_; ///< Once it has run.
    std::optional<Progress> progress_;
    bool sampled_ = false;
};

} // namespace

std::shared_ptr<Observer> check_launch(CommandPointer command, Bindings bindings) {
    return std::make_shared<LaunchCheck>(std::move(command), std::move(bindings));
}

void assume_written(const Bindings& bindings) {
    const auto assume = [](const BufferPointer& buffer) {
        if (buffer && buffer->storage && buffer->writable) {
            buffer->storage->shadow.set({buffer->offset, buffer->offset + buffer->size},
                                        shadow::written);
        }
    };
    std::ranges::for_each(bindings.buffers, assume);
    // It can follow pointers to any of these.
    for (const auto& [address, allocation] : world().allocations) {
        assume(allocation);
    }
}

} // namespace offload::agent::checks
