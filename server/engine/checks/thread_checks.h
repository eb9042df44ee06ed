#pragma once

#include "server/engine/checks/accesses.h"
#include "server/engine/checks/copies.h"
#include "server/engine/checks/images.h"
#include "server/engine/checks/numeric.h"
#include "server/engine/checks/parallel_run.h"
#include "server/engine/checks/shuffles.h"
#include "server/engine/checks/waits.h"
#include "server/engine/executor/progress.h"

namespace offload::engine {

/// The state of all checks, for the work-groups that one thread runs.
struct CheckSet {
    /// `part` is null except in a parallel run.
    CheckSet(const Run& run, const void* const* arguments, const TrackedLaunch& tracked,
             ParallelPart* part);

    const Command& command;
    RaceDetector races;
    Areas areas;
    Findings findings;
    Unwritten unwritten{command, findings};
    Accesses accesses{command, areas, findings, unwritten, races};
    Waits waits;
    Images images;
    Copies copies{findings, accesses, unwritten};
    Shuffles shuffles{findings, unwritten};
    Numeric numeric{findings};
};

/// Checks the work-groups that one thread runs: all of a launch's, or its part of a parallel run.
class ThreadChecks final : public Observer {
public:
    ThreadChecks(const TrackedLaunch& tracked, Progress& progress, ParallelPart* part = nullptr)
        : tracked_(tracked), progress_(progress), part_(part) {}

    /// The checks of the work-item that is running on this thread.
    static CheckSet& running() { return *running_; }
    /// It is empty if the launch never began.
    std::optional<CheckSet>& checks() { return checks_; }
    [[nodiscard]] bool has_skipped_groups() const { return has_skipped_groups_; }

    void begin(const Run& run, const void* const* arguments) override;
    void start_group(const std::vector<uint32_t>& sub_groups) override;
    void skip_group() override;
    void meet(Scope scope, uint32_t sub_group, uint32_t fence) override;
    [[nodiscard]] bool reports_divergence() const override { return true; }
    void diverge(Scope scope, size_t present, size_t expected) override;
    void finish_item() override;
    void before_side_effect() override;
    void leave_image(bool writes, std::span<const int32_t> position,
                     std::span<const int64_t> size) override;
    void fail_assertion(const std::string& where, const std::string& expression) override;

private:
    [[gnu::tls_model("initial-exec")]] static inline constinit thread_local CheckSet* running_ =
        nullptr;

    const TrackedLaunch& tracked_;
    Progress& progress_;
    ParallelPart* part_;
    std::optional<CheckSet> checks_;
    uint64_t groups_started_ = 0;
    bool has_skipped_groups_ = false;
};

} // namespace offload::engine
