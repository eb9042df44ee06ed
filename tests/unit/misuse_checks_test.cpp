// The checks for faults that touch no forbidden memory: misuse of types, groups, images and
// numbers.
#include "tests/unit/kernel_files.h"

#include <CL/cl.h>

namespace offload::engine {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Messages = std::map<std::string, std::string>;

Strings described(const auto& findings) {
    Strings texts;
    for (const Finding& finding : findings) {
        texts.push_back(describe(finding, false));
    }
    return texts;
}

/// Runs the file faulty and correct, in both copies. Returns the message of each kernel's finding.
Messages expect_marked_faults(const std::string& file, bool numeric = false) {
    Messages messages;
    const std::vector<test::Expected> faults = test::expected_in(file);
    for (const bool optimised : {false, true}) {
        SCOPED_TRACE(optimised ? "optimised" : "stepped");
        FileOptions options{.optimised = optimised, .numeric = numeric};
        options.settings.jobs = optimised ? 2 : 1;
        EXPECT_THAT(described(run_kernels(file, options).findings), IsEmpty());
        options.faulty = true;
        const std::vector<Finding> found = run_kernels(file, options).findings;
        EXPECT_THAT(described(found), testing::SizeIs(faults.size()));
        for (const test::Expected& fault : faults) {
            const auto finding = std::ranges::find_if(
                found, [&](const Finding& each) { return is_about(each, fault); });
            EXPECT_NE(finding, found.end()) << fault.name;
            messages[fault.name] = finding != found.end() ? finding->message : "";
        }
    }
    return messages;
}

TEST(MisuseChecks, FindFaultsThatStayInsideTheirMemory) {
    Messages said = expect_marked_faults("misuse.cl");
    EXPECT_EQ(said["vector_cast"], "work-item (0,0,0) read at byte 8 of a, through a type whose "
                                   "address must be a multiple of 16");
    EXPECT_EQ(said["next_row"], "work-item (3,0,0) wrote element 4 of a row in tile, but that row "
                                "holds 4 elements");
    EXPECT_EQ(said["next_member"],
              "work-item (3,0,0) read marks[3] in a, but that member holds 3 elements");
    EXPECT_THAT(said["no_result"], HasSubstr("(0,0,0) reached the end of sign_of"));
    EXPECT_THAT(said["returned_pointer"], HasSubstr("read own[1], a variable of pair_of, after"));
}

TEST(MisuseChecks, FindFaultsInWhatAGroupDoesTogether) {
    Messages said = expect_marked_faults("together.cl");
    EXPECT_EQ(said["own_count"],
              "work-item (1,0,0) gave the copy the count 15, but work-item (0,0,0) gave it 16");
    EXPECT_THAT(said["copies_own_store"], HasSubstr("in an asynchronous copy"));
    EXPECT_THAT(said["no_such_lane"], HasSubstr("(3,0,0) used a value that was read from a lane "
                                                "that does not exist; its group has 4 lanes"));
}

TEST(MisuseChecks, NameTheOperandsOfFaultyArithmetic) {
    Messages said = expect_marked_faults("numeric.cl", true);
    EXPECT_EQ(said["root"], "work-item (0,0,0) computed sqrt(-1), which gives NaN as a float");
    EXPECT_THAT(said["overflow_and_its_consequences"], HasSubstr("exp(90), which gives inf"));
    EXPECT_THAT(said["one_component"], HasSubstr("computed 1 / 0 in component 2"));
    EXPECT_THAT(said["product"], HasSubstr("(32,0,0) computed 32 * 67108864, which overflows"));
    EXPECT_THAT(said["wide_factor"], HasSubstr("mad24(8388608, -1, 0), but its factors must be "
                                               "from -8388608 to 8388607"));
    EXPECT_THAT(said["bright_pixel"], HasSubstr("(uchar)256.9, but uchar holds 0 to 255"));
    EXPECT_THAT(said["literal"], HasSubstr("because the constant 0.1 is a double"));
}

TEST(MisuseChecks, LeaveArithmeticAloneUnlessAsked) {
    EXPECT_THAT(described(run_kernels("numeric.cl", {.faulty = true}).findings),
                ElementsAre(HasSubstr("out-of-bounds")));
}

TEST(MisuseChecks, AnAssignmentToAllComponentsReadsNothing) {
    Bench bench({.checks = Checks::all});
    std::vector<Ints> buffers{Ints(4)};
    const Launch launch = launch_of(
        recipe_of("kernel void turn(global int4* out) { out->wzyx = (int4)(1, 2, 3, 4); }"), "turn",
        1, 1, buffers);
    MemoryState memory;
    const TrackedLaunch tracked = TrackedLaunch::first(launch, memory);
    tracked.bindings.buffers[0]->readable = false;
    bench.run(launch, buffers, &tracked);
    EXPECT_THAT(described(bench.reports.findings), IsEmpty());
    EXPECT_THAT(buffers[0], ElementsAre(4, 3, 2, 1));
}

/// Runs a kernel of pixels.cl on images of 4 by 1 pixels, and returns its findings.
class ImageChecks : public testing::Test {
protected:
    Strings run(const std::string& kernel, uint32_t channel_type, bool in_place = false) {
        static const auto program = recipe_of_file("pixels.cl", "-cl-std=CL2.0");
        std::vector<Ints> buffers(2, Ints(4));
        Launch launch = launch_of(program, kernel, 4, 4, buffers);
        for (Block& block : launch.blocks) {
            block.image = ImageShape{CL_R, channel_type, 2, {4, 1, 1}};
        }
        launch.arguments[1].block = in_place ? 0 : 1;
        MemoryState memory;
        TrackedLaunch tracked = TrackedLaunch::first(launch, memory);
        tracked.bindings.images = {{0, source}, {1, target}};
        Bench bench({.checks = Checks::all});
        bench.run(launch, buffers, &tracked);
        return described(bench.reports.findings);
    }

    BufferPointer source = std::make_shared<Buffer>();
    BufferPointer target = std::make_shared<Buffer>();
};

TEST_F(ImageChecks, ACallMustSuitTheFormatTheSamplerAndTheOtherArgument) {
    EXPECT_THAT(run("brighten", CL_FLOAT), IsEmpty());
    EXPECT_THAT(run("brighten", CL_SIGNED_INT32),
                ElementsAre(HasSubstr("read in as floats, but its channels hold unnormalised"),
                            HasSubstr("write_imagei")));
    EXPECT_THAT(
        run("brighten", CL_FLOAT, true),
        ElementsAre(HasSubstr("wrote pixel (0,0) of out, which the launch read through in")));
    EXPECT_THAT(run("move_right_half", CL_FLOAT, true), IsEmpty());
    EXPECT_THAT(run("blend_labels", CL_UNSIGNED_INT32),
                ElementsAre(HasSubstr("as integers through a linear filter")));
    EXPECT_THAT(run("sample_badly", CL_FLOAT),
                ElementsAre(HasSubstr("at integer coordinates through a sampler for normalised"),
                            HasSubstr("a sampler that repeats"),
                            HasSubstr("read pixel (4,0) of an image of size 4x1")));
}

TEST_F(ImageChecks, AnUnwrittenPixelMayBeCopiedButNotUsed) {
    source->pixels = std::make_shared<Pixels>(Size3{4, 1, 1});
    target->pixels = std::make_shared<Pixels>(Size3{4, 1, 1});
    source->pixels->mark_written({0, 0, 0}, {3, 1, 1});
    EXPECT_THAT(run("move_right_half", CL_FLOAT), IsEmpty());
    EXPECT_THAT(std::vector(target->pixels->shadow.codes(), target->pixels->shadow.codes() + 4),
                ElementsAre(shadow::written, shadow::copied, shadow::unwritten, shadow::unwritten));
    EXPECT_THAT(run("brighten", CL_FLOAT),
                ElementsAre(HasSubstr("(3,0,0) used pixel (3,0) of in, which was never written")));
}

} // namespace
} // namespace offload::engine
