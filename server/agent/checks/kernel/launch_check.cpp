#include "server/agent/checks/kernel/launch_check.h"

#include "server/agent/checks/host/watch.h"
#include "server/agent/checks/kernel/diagnosis.h"
#include "server/agent/checks/kernel/running.h"
#include "server/agent/collection/progress.h"
#include "server/agent/core/analysis.h"

namespace offload::agent::checks {

Running* running = nullptr;

namespace {

template <typename Number>
std::string listed(std::span<const Number> numbers, const char* separator) {
    Strings parts;
    for (const Number number : numbers) {
        parts.push_back(std::to_string(number));
    }
    return join(parts, separator);
}

class LaunchCheck final : public Observer {
public:
    LaunchCheck(CommandPointer command, Bindings bindings)
        : command_(std::move(command)), bindings_(std::move(bindings)) {}

    void begin(const Launch& launch, const void* const* arguments) override {
        command_->range = launch.range;
        running = &running_.emplace(launch, arguments, command_, bindings_);
        progress_.emplace(launch);
        if (analysis().diagnoses != Symptom::none) {
            start_diagnosis(*command_);
        }
        if (!command_->manifest->has_debug_info) {
            note("some kernels have no debug info, so their findings have no lines and their "
                 "variables are not checked for being unwritten. Build with -g -O0.");
        }
    }

    void start_group(const std::vector<uint32_t>& sub_groups) override {
        running->findings.end_group();
        running->races.start_group(sub_groups);
        running->areas.start_group();
        progress_->start_group();
    }

    void skip_group() override {
        running->races.skip_group();
        progress_->start_group();
        sampled_ = true;
    }

    [[nodiscard]] bool judges_divergence() const override { return true; }

    void meet(Scope scope, uint32_t sub_group, uint32_t fence) override {
        running->waits.note_barrier();
        if (scope == Scope::sub_group) {
            running->races.sub_group_barrier(sub_group, fence);
        } else {
            running->races.barrier(fence);
            running->accesses.note_barrier();
        }
    }

    void diverge(Scope scope, size_t present, size_t expected) override {
        Findings& findings = running->findings;
        findings.derail();
        findings.add(
            FindingKind::barrier_divergence, gdb_offload_state.site, [&](Finding& finding) {
                const std::string group = scope == Scope::work_group ? "work-group" : "sub-group";
                finding.locations = {findings.here(gdb_offload_state.site, "reached")};
                finding.message =
                    "only " + std::to_string(present) + " of the " + std::to_string(expected) +
                    " work-items in the " + group + " of " + Findings::who() +
                    " reached this line; the others had returned, or waited at another";
                finding.advice = "All of a " + group +
                                 " must reach the same barrier or collective, equally often. Move "
                                 "it out of the condition, and guard the work in its place.";
            });
    }

    void finish_item() override { running->waits.note_progress(); }

    void leave_image(bool writes, std::span<const int32_t> position,
                     std::span<const int64_t> size) override {
        Findings& findings = running->findings;
        findings.add(FindingKind::out_of_bounds, gdb_offload_state.site, [&](Finding& finding) {
            finding.locations = {findings.here(gdb_offload_state.site, writes ? "write" : "read")};
            finding.message = Findings::who() + (writes ? " wrote" : " read") + " pixel (" +
                              listed(position, ",") + ") of an image of size " + listed(size, "x");
            finding.advice = writes ? "Guard the coordinates."
                                    : "Guard the coordinates, or use a sampler that clamps them.";
        });
    }

    void fail_assertion(const std::string& where, const std::string& expression) override {
        running->findings.end();
        note(cause_prefix + Findings::who() + " of kernel " + command_->kernel->display_name +
             " at " + where + " failed the assertion `" + expression + "`.");
    }

    void end() override {
        const auto lock = lock_world();
        const bool began = running_.has_value();
        if (began) {
            conclude();
        }
        if (!began || sampled_) {
            assume_written(bindings_);
        }
        world().order.mark_run(*command_);
    }

private:
    void conclude() {
        running->findings.end();
        for (const Area& area : running->areas.all()) {
            if (area.buffer && area.storage) {
                if (running->findings.is_spoiled(area.storage.get())) {
                    area.storage->shadow.set({0, area.storage->size}, shadow::written);
                }
                watch_buffer(command_, area.buffer);
            }
        }
        if (!running->races.is_exact()) {
            note("kernel " + command_->kernel->display_name +
                 " synchronises through too many atomics to follow, so some of its races may be "
                 "missed.");
        }
        progress_->finish();
        running = nullptr;
        running_.reset();
    }

    CommandPointer command_;
    Bindings bindings_;
    std::optional<Running> running_;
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
