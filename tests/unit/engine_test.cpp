// A launch is a value, and the engine runs it by itself.
#include "server/base/error.h"
#include "tests/unit/engine_bench.h"

#include <barrier>
#include <cstring>
#include <thread>

namespace offload::engine {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::ThrowsMessage;

constexpr Settings all_checks{.checks = Checks::all};

const std::shared_ptr<const Recipe>& program() {
    static const auto recipe =
        recipe_of(read_file(OFFLOAD_SOURCE_DIR "/tests/unit/kernels/engine.cl"));
    return recipe;
}

Launch scale_launch(const std::vector<Ints>& buffers) {
    Launch launch = launch_of(program(), "scale", 4, 2, buffers);
    launch.arguments.push_back(Argument::of(int32_t{10}));
    return launch;
}

Strings summary(const KeptReports& reports) {
    Strings lines;
    for (const Finding& finding : reports.findings) {
        lines.push_back(about(finding.kind).name +
                        (" at " + std::to_string(finding.locations.at(0).place.line)) + ": " +
                        finding.message);
    }
    return lines;
}

TEST(Engine, FindsARace) {
    for (const bool optimised : {false, true}) {
        Bench bench(all_checks);
        bench.optimised = optimised;
        std::vector<Ints> buffers{{1, 2, 3, 4}};
        bench.run(launch_of(program(), "shift", 4, 4, buffers), buffers);
        EXPECT_THAT(summary(bench.reports),
                    ElementsAre("data-race at 3: work-item (1,0,0) wrote data[1], which work-item "
                                "(0,0,0) read, and nothing orders the two"));
        EXPECT_EQ(bench.reports.counters().checked, 1U);
    }
}

TEST(Engine, RunsEachCopyOfAKernelWithABarrier) {
    for (const bool optimised : {false, true}) {
        for (const Settings& settings : {Settings{}, all_checks, Settings{.traces = true}}) {
            Bench bench(settings);
            bench.optimised = optimised || settings.traces;
            std::vector<Ints> buffers{{1, 2, 3, 4, 5, 6, 7, 8}};
            bench.run(launch_of(program(), "reverse", 8, 4, buffers), buffers);
            EXPECT_THAT(buffers[0], ElementsAre(4, 3, 2, 1, 8, 7, 6, 5));
            EXPECT_THAT(bench.reports.findings, IsEmpty());
            EXPECT_THAT(bench.reports.patterns, SizeIs(settings.traces ? 4 : 0));
        }
    }
}

/// Makes two launches wait for each other at every barrier, so that they surely overlap.
class Rendezvous final : public Observer {
public:
    void meet(Scope /*scope*/, uint32_t /*sub_group*/, uint32_t /*fence*/) override {
        both_.arrive_and_wait();
    }

private:
    std::barrier<> both_{2};
};

TEST(Engine, TwoRunAtOnceInOneProcess) {
    Rendezvous rendezvous;
    std::array<Bench, 2> benches{Bench(all_checks), Bench(all_checks)};
    // The second engine's buffer is too short, which must not show in the first one's findings.
    std::array<std::vector<Ints>, 2> buffers{
        {{{1, 2, 3, 4, 5, 6, 7, 8}}, {{11, 12, 13, 14, 15, 16, 17}}}};
    const Compiled copy = compiled(program(), {Checks::all, true});
    {
        std::vector<std::jthread> threads;
        threads.reserve(benches.size());
        for (size_t index = 0; index < benches.size(); ++index) {
            threads.emplace_back([&, index] {
                Bench& bench = benches.at(index);
                bench.context.observers = {&rendezvous};
                bench.engine.load(copy);
                bench.engine.run(launch_of(program(), "reverse", 8, 4, buffers.at(index)),
                                 contents_of(buffers.at(index)), bench.context);
            });
        }
    }
    EXPECT_THAT(buffers[0][0], ElementsAre(4, 3, 2, 1, 8, 7, 6, 5));
    EXPECT_THAT(benches[0].reports.findings, IsEmpty());
    EXPECT_THAT(buffers[1][0], ElementsAre(14, 13, 12, 11, 0, 17, 16));
    EXPECT_THAT(summary(benches[1].reports),
                ElementsAre(HasSubstr("read data[7]"), HasSubstr("wrote data[7]")));
}

TEST(Engine, ASavedLaunchGivesTheSameBuffersAndFindings) {
    const std::vector<Ints> input{{0, 0, 0, 0}, {1, 2, 3, 4}};
    const Launch original = scale_launch(input);
    const auto loaded = decode<Launch>(encode(original));
    for (const Launch* launch : {&original, &loaded}) {
        Bench bench(all_checks);
        std::vector<Ints> buffers = input;
        bench.run(*launch, buffers);
        EXPECT_THAT(buffers[0], ElementsAre(20, 30, 40, 0));
        EXPECT_THAT(summary(bench.reports),
                    ElementsAre("out-of-bounds at 15: work-item (3,0,0) read from[4], but from "
                                "holds 4 elements (16 bytes)"));
    }
}

TEST(Engine, ArgumentsInOneBlockAliasAndKeepTheirOwnBounds) {
    Bench bench(all_checks);
    std::vector<Ints> buffers{{0, 0, 0, 0, 1, 2, 3, 4, 5}};
    Launch launch = launch_of(program(), "scale", 4, 2, buffers);
    launch.arguments = {Argument::in_block(0, 0, 12), Argument::in_block(0, 16, 20),
                        Argument::of(int32_t{10})};
    bench.run(launch, buffers);
    EXPECT_THAT(buffers[0], ElementsAre(20, 30, 40, 0, 1, 2, 3, 4, 5));
    EXPECT_THAT(summary(bench.reports),
                ElementsAre(HasSubstr("wrote to[3], but to holds 3 elements")));
}

TEST(Engine, AStoredPointerLeadsToItsAllocation) {
    Bench bench(all_checks);
    std::vector<Ints> buffers{{0, 0, 0, 0}, {0, 0}, {7, 8, 9}};
    const auto address = reinterpret_cast<uintptr_t>(buffers[2].data());
    std::memcpy(buffers[1].data(), &address, sizeof address);
    Launch launch = launch_of(program(), "follow", 4, 4, buffers);
    launch.arguments.pop_back();
    launch.blocks[2].address = address;
    EXPECT_THAT(bench.run(launch, buffers).reached, SizeIs(3));
    EXPECT_THAT(buffers[0], ElementsAre(7, 8, 9, 0));
    EXPECT_THAT(summary(bench.reports),
                ElementsAre(HasSubstr("read element 3 of a shared allocation")));
}

TEST(Engine, SeveralObserversWatchOneLaunch) {
    struct Counter final : Observer {
        void start_group(const std::vector<uint32_t>& /*sub_groups*/) override { ++groups; }
        int groups = 0;
    };
    std::array<Counter, 2> counters;
    Bench bench(all_checks);
    bench.context.observers = {counters.data(), &counters[1]};
    std::vector<Ints> buffers{{0, 0, 0, 0}, {1, 2, 3, 4}};
    bench.run(scale_launch(buffers), buffers);
    EXPECT_EQ(counters[0].groups, 2);
    EXPECT_EQ(counters[1].groups, 2);
    EXPECT_THAT(bench.reports.findings, SizeIs(1));
}

TEST(Engine, RefusesALaunchThatDoesNotFitItsKernel) {
    Bench bench(all_checks);
    std::vector<Ints> buffers{{0, 0, 0, 0}, {1, 2, 3, 4}};
    const auto expect_refusal = [&](const std::function<void(Launch&)>& spoil,
                                    const std::string& reason) {
        Launch launch = scale_launch(buffers);
        spoil(launch);
        EXPECT_THAT([&] { bench.run(launch, buffers); }, ThrowsMessage<Error>(HasSubstr(reason)));
    };
    expect_refusal([](Launch& launch) { launch.kernel = "other"; }, "no kernel called other");
    expect_refusal([](Launch& launch) { launch.arguments.pop_back(); }, "do not fit");
    expect_refusal([](Launch& launch) { launch.arguments[0].block = 2; }, "do not fit");
    expect_refusal([](Launch& launch) { launch.arguments[0].offset = 4; }, "do not fit");
    expect_refusal([](Launch& launch) { launch.arguments[2] = Argument::of(int8_t{1}); },
                   "do not fit");
    expect_refusal([](Launch& launch) { launch.range.local[1] = 0; }, "are empty");
    expect_refusal([](Launch& launch) { launch.blocks.emplace_back(); }, "are missing");
    EXPECT_THAT(buffers[0], ElementsAre(0, 0, 0, 0));
}

} // namespace
} // namespace offload::engine
