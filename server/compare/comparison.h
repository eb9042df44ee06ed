// Compares a launch's result in the executor with its result on the device. It knows no API: the
// caller runs the launch on the device, between `run_and_undo` and `judge`.
#pragma once

#include "server/compare/output.h"
#include "server/engine/context/variation.h"
#include "server/engine/engine.h"

#include <deque>

namespace offload::compare {

/// What all comparisons of a process share.
struct Judge {
    engine::Engine& engine;
    /// Loads the varied copy of a program into the engine, and returns the recipe by which launches
    /// name that copy. Throws Error if it cannot be built.
    std::function<std::shared_ptr<const Recipe>(const std::shared_ptr<const Recipe>&)> varied_copy;
    /// How far floats may differ. Without it, a varied copy shows how far rounding moves each one.
    std::optional<uint64_t> ulps;
    /// The kernels and reasons that have had their note.
    std::set<std::pair<std::string, std::string>> noted;
};

class Comparison {
public:
    Comparison(Judge& judge, Launch launch) : judge_(judge), launch_(std::move(launch)) {}

    /// Runs the launch with all checks, keeps its result, and puts its input back.
    engine::RunOutcome run_and_undo(engine::Contents contents, engine::RunContext context,
                                    engine::TrackedLaunch tracked);
    /// Says how the device's result differs, and leaves that result in the memory. `host_was_still`
    /// says that no thread of the program can have written memory since `run_and_undo`.
    void judge(engine::Contents contents, const engine::RunContext& context, bool host_was_still);

private:
    struct Difference {
        const Output* output;
        Number number;
        uint64_t devices;
        uint64_t executors;
    };
    using Differences = std::vector<Difference>;

    void keep_inputs(engine::Contents contents);
    void note_use(const engine::BufferPointer& buffer, uintptr_t address);
    void describe_arguments();
    [[nodiscard]] Differences find_differences(bool host_was_still) const;
    [[nodiscard]] bool is_address(const Difference& difference) const;
    [[nodiscard]] bool is_close(const Difference& difference) const;
    [[nodiscard]] bool is_atomic(const Difference& difference) const;
    /// Removes the differences that rounding or the order of atomics explains, and returns the
    /// reason.
    std::string explain(Differences& differences, engine::Contents contents,
                        const engine::Settings& settings);
    /// Runs the launch from its input again, and calls `look` while the memory has the result.
    void run_again(const Launch& launch, engine::Contents contents,
                   const engine::RunContext& context, const std::function<void()>& look);
    Location find_writer(const Difference& difference, engine::Contents contents,
                         const engine::RunContext& context);
    Finding describe(const Differences& differences, engine::Contents contents,
                     const engine::RunContext& context);

    Judge& judge_;
    Launch launch_;
    engine::CommandPointer command_;
    std::deque<Output> outputs_;
    std::vector<Span>
        mapped_; ///< Where the executor had the buffers, which the device has elsewhere.
    std::set<engine::BufferPointer> reached_;
    std::chrono::steady_clock::duration run_time_{};
    std::optional<FindingKind> fault_; ///< The first that the checks found in the launch.
};

} // namespace offload::compare
