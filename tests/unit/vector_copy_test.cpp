// A vector copy gives the results, findings and patterns of the ordinary copy.
#include "server/contracts/vector_features.h"
#include "tests/unit/kernel_files.h"

#include <numeric>

namespace offload::engine {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

constexpr size_t ints = 1024;

/// Whole packs, a short last pack in each row and a short last group, and two dimensions.
const std::array<Range, 3> ranges{
    {{1, {96, 1, 1}, {48, 1, 1}}, {1, {100, 1, 1}, {21, 1, 1}}, {2, {32, 6, 1}, {16, 3, 1}}}};

struct Result {
    Ints out;
    Strings findings;
    std::vector<std::string> measures; ///< Their bytes, as they are stored.
    bool in_vector_copy = false;
};

class VectorCopies : public testing::Test {
protected:
    void SetUp() override {
        if (vector_features().empty()) {
            GTEST_SKIP() << "this processor lacks AVX2";
        }
    }

    Result run(const std::string& kernel, const Range& range, const Settings& settings) {
        std::vector<Ints> buffers(3, Ints(ints));
        std::iota(buffers[0].begin(), buffers[0].end(), 0);
        Launch launch = launch_of(program_, kernel, 1, 1, buffers);
        launch.range = range;
        MemoryState memory;
        const TrackedLaunch tracked = TrackedLaunch::first(launch, memory);
        tracked.bindings.buffers[2]->storage->shadow.set({2 * ints, 4 * ints}, shadow::unwritten);
        Bench bench(settings);
        Result result{.in_vector_copy = bench.run(launch, buffers, &tracked).in_vector_copy};
        result.out = buffers[1];
        for (const Finding& finding : bench.reports.findings) {
            result.findings.push_back(std::to_string(finding.count) + " " + finding.message);
        }
        for (const Pattern& pattern : bench.reports.patterns) {
            result.measures.emplace_back(reinterpret_cast<const char*>(&pattern.measures),
                                         sizeof pattern.measures);
        }
        std::ranges::sort(result.measures);
        return result;
    }

    /// Returns the result with vectors, having compared it with the one without.
    Result agreed(const std::string& kernel, const Range& range, Settings settings) {
        SCOPED_TRACE(kernel + " in groups of " + std::to_string(range.local[0]));
        settings.jobs = 1;
        settings.vector_code = VectorCode::never;
        const Result plain = run(kernel, range, settings);
        EXPECT_FALSE(plain.in_vector_copy);
        Result vectors;
        settings.vector_code = VectorCode::always;
        for (settings.jobs = 1; settings.jobs <= 2; ++settings.jobs) {
            vectors = run(kernel, range, settings);
            EXPECT_EQ(vectors.out, plain.out);
            EXPECT_EQ(vectors.findings, plain.findings);
            EXPECT_EQ(vectors.measures, plain.measures);
        }
        return vectors;
    }

    std::shared_ptr<const Recipe> program_ =
        recipe_of(read_file(test::source("packs.cl")), "-cl-std=CL2.0");
};

TEST_F(VectorCopies, RunCorrectKernelsToTheirEnd) {
    for (const char* kernel : {"branches_and_loops", "indices_that_wrap", "vectors_and_built_ins",
                               "private_arrays", "barriers", "counts"}) {
        for (const Range& range : ranges) {
            const Result result = agreed(kernel, range, {.checks = Checks::all});
            EXPECT_TRUE(result.in_vector_copy) << kernel;
            EXPECT_THAT(result.findings, IsEmpty()) << kernel;
            EXPECT_NE(result.out, Ints(ints)) << kernel;
        }
    }
}

TEST_F(VectorCopies, LeaveEachFaultToTheOrdinaryCopy) {
    for (const char* kernel :
         {"faulty_overrun", "faulty_scattered_overrun", "faulty_unwritten_read", "faulty_division",
          "faulty_barrier", "racy_neighbours", "racy_read_by_all", "racy_groups"}) {
        const Result result = agreed(kernel, ranges[0], {.checks = Checks::all});
        EXPECT_FALSE(result.in_vector_copy) << kernel;
        EXPECT_THAT(result.findings, SizeIs(1)) << kernel;
    }
}

TEST_F(VectorCopies, GiveUpOnlyWhereArithmeticOverflows) {
    Bench bench({.checks = Checks::all, .vector_code = VectorCode::always});
    const Variant numeric{.checks = Checks::all, .fast = true, .numeric = true};
    for (const int32_t faulty : {0, 1, 2, 3}) {
        // A kernel whose vector copy has given up does not get another try.
        const auto program = std::make_shared<const Recipe>(*program_);
        bench.engine.load(compiled(program, numeric));
        std::vector<Ints> buffers(3, Ints(ints, faulty));
        const Launch launch = launch_of(program, "extremes", 96, 48, buffers);
        EXPECT_EQ(bench.engine.run(launch, contents_of(buffers), bench.context).in_vector_copy,
                  faulty == 0);
        EXPECT_THAT(bench.reports.findings, SizeIs(faulty));
    }
}

TEST_F(VectorCopies, TraceTheSamePatterns) {
    for (const char* kernel : {"indices_that_wrap", "barriers", "counts"}) {
        for (const Range& range : ranges) {
            const Result result = agreed(kernel, range, {.traces = true});
            EXPECT_TRUE(result.in_vector_copy) << kernel;
            EXPECT_GE(result.measures.size(), 3U) << kernel;
        }
    }
}

} // namespace
} // namespace offload::engine
