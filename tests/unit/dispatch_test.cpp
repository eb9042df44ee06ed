// What becomes of a launch, with a fake in the place of an adapter.
#include "server/agent/dispatch/dispatch.h"
#include "server/agent/session/log.h"
#include "server/base/error.h"
#include "tests/unit/checked_process.h"
#include "tests/unit/engine_bench.h"

namespace offload::agent {
namespace {

using engine::Ints;
using testing::ElementsAre;
using testing::IsEmpty;

const std::shared_ptr<const Recipe>& program() {
    static const auto recipe =
        engine::recipe_of(read_file(OFFLOAD_SOURCE_DIR "/tests/unit/kernels/engine.cl"));
    return recipe;
}

const LoadedKernel* load(const std::string& name) {
    return process_engine().load(engine::compiled(program(), {Checks::all, true})).find(name);
}

/// Records the steps that `dispatch` asks for.
struct FakeLaunch final : PendingLaunch {
    static constexpr Status too_large = -5;

    explicit FakeLaunch(const LoadedKernel* kernel) : copy(kernel) {}

    [[nodiscard]] const LoadedKernel* kernel() const override { return copy; }
    [[nodiscard]] std::string vendor_name() const override { return name; }
    [[nodiscard]] bool has_work_items() const override { return true; }
    void show(LaunchRecord& /*record*/) const override {}
    Status run_on_device() override {
        steps.emplace_back("device");
        return device_status;
    }
    Launch describe() override {
        steps.emplace_back("describe");
        Launch launch = engine::launch_of(program(), copy->kernel->name, 4, 4, buffers);
        launch.arguments.insert(launch.arguments.end(), values.begin(), values.end());
        return launch;
    }
    void take_place() override {
        steps.emplace_back("place");
        if (!has_place) {
            throw Error("the queue is full");
        }
    }
    void with_memory(Work given) override {
        steps.emplace_back("memory");
        work = std::move(given);
    }
    [[nodiscard]] std::string find_excess() const override { return excess; }
    [[nodiscard]] Status status_for_excess() const override { return too_large; }

    bool run() { return work(engine::contents_of(buffers), true); }

    const LoadedKernel* copy;
    std::string name = "scale";
    std::vector<Ints> buffers{{0, 0, 0, 0}, {1, 2, 3, 4}};
    std::vector<Argument> values{Argument::of(int32_t{10})};
    Status device_status = 0;
    bool has_place = true;
    std::string excess;
    Strings steps;
    Work work;
};

using Dispatch = CheckedProcess;

TEST_F(Dispatch, AnUnwantedLaunchGoesToTheDevice) {
    const Counters before = counters();
    for (const PendingLaunch::Status status : {0, -7}) {
        FakeLaunch launch(nullptr);
        launch.name = "other";
        launch.device_status = status;
        EXPECT_EQ(dispatch(launch), status);
        EXPECT_THAT(launch.steps, ElementsAre("device"));
    }
    // A launch that the runtime has refused does not count.
    EXPECT_EQ(counters().unselected, before.unselected + 1);
    EXPECT_EQ(counters().skipped, before.skipped);
}

TEST_F(Dispatch, ASelectedLaunchRunsInTheEngineOnceItHasItsMemory) {
    FakeLaunch launch(load("scale"));
    EXPECT_EQ(dispatch(launch), 0);
    ASSERT_THAT(launch.steps, ElementsAre("describe", "place", "memory"));
    EXPECT_FALSE(launch.work(std::nullopt, true));
    EXPECT_THAT(new_findings(), IsEmpty());
    EXPECT_TRUE(launch.run());
    EXPECT_THAT(launch.buffers[0], ElementsAre(20, 30, 40, 0));
    EXPECT_THAT(new_findings(), ElementsAre("out-of-bounds"));
}

TEST_F(Dispatch, ABreakpointMakesAKernelWanted) {
    FakeLaunch launch(load("reverse"));
    launch.buffers = {{1, 2, 3, 4}};
    launch.values = {};
    dispatch(launch);
    EXPECT_THAT(std::exchange(launch.steps, {}), ElementsAre("device"));
    launch.copy->state->interest.extent = Interest::Extent::all;
    dispatch(launch);
    launch.copy->state->interest = {};
    EXPECT_THAT(launch.steps, ElementsAre("describe", "place", "memory"));
}

TEST_F(Dispatch, ALaunchThatCannotBeTakenOverGoesToTheDeviceAndCountsAsSkipped) {
    const auto expect_skipped = [](FakeLaunch& launch, const Strings& steps) {
        const uint64_t before = counters().skipped;
        EXPECT_EQ(dispatch(launch), 0);
        EXPECT_EQ(launch.steps, steps);
        EXPECT_EQ(counters().skipped, before + 1);
    };
    FakeLaunch without_copy(nullptr);
    expect_skipped(without_copy, {"device"});
    FakeLaunch misfit(load("scale"));
    misfit.values = {};
    expect_skipped(misfit, {"describe", "device"});
    FakeLaunch without_place(load("scale"));
    without_place.has_place = false;
    expect_skipped(without_place, {"describe", "place", "device"});
}

TEST_F(Dispatch, ALaunchBeyondAGpusLimitsIsRefusedAndReported) {
    FakeLaunch launch(load("scale"));
    launch.excess = "it needs too much local memory";
    const Submission submission(new_handle(), true, {}, Submission::Role::work);
    const Bindings bindings;
    const ModelledLaunch modelled{submission, bindings};
    EXPECT_EQ(dispatch(launch, &modelled), FakeLaunch::too_large);
    EXPECT_THAT(launch.steps, IsEmpty());
    EXPECT_THAT(new_findings(), ElementsAre("invalid-argument"));
    EXPECT_TRUE(submission.command()->has_run());
}

} // namespace
} // namespace offload::agent
