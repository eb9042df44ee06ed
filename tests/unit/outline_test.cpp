// A kernel is compiled from its program's outline when it is first launched.
#include "server/base/error.h"
#include "tests/unit/engine_bench.h"

namespace offload::engine {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Variant checked{.checks = Checks::all, .fast = true};

const std::shared_ptr<const Recipe>& three_kernels() {
    static const auto recipe = recipe_of("constant int gain = 5;\n"
                                         "kernel void unused(global int* out) { *out = 1; }\n"
                                         "kernel void inner(global int* out) { *out += gain; }\n"
                                         "kernel void outer(global int* out) { inner(out); }\n");
    return recipe;
}

TEST(Outline, OnlyALaunchedKernelIsCompiledAndOnlyOnceForEachVariant) {
    Bench bench({.checks = Checks::all});
    Compiled outline = compiled(three_kernels(), checked);
    Strings asked;
    outline.compile_kernel = [&, real = outline.compile_kernel](const KernelRequest& request) {
        asked.push_back(request.manifest.kernels.at(0).name);
        return real(request);
    };
    const Module& module = bench.engine.load(outline);
    std::vector<Ints> buffers{{1}};
    const Launch launch = launch_of(three_kernels(), "outer", 1, 1, buffers);
    bench.run(launch, buffers);
    bench.run(launch, buffers);
    EXPECT_THAT(buffers[0], ElementsAre(11));
    EXPECT_THAT(asked, ElementsAre("outer"));

    const LoadedKernel& first = module.with_code(*module.find("outer"));
    const Variant other{.checks = Checks::memory, .fast = true};
    const LoadedKernel& second = first.module->in_variant(first, other);
    EXPECT_NE(second.entry, first.entry);
    EXPECT_EQ(&module.in_variant(*module.find("outer"), other), &second);
    EXPECT_THAT(asked, ElementsAre("outer", "outer"));
}

TEST(Outline, AKernelThatCannotBeCompiledSaysWhyBeforeItsLaunchAndIsNotTriedAgain) {
    Bench bench({.checks = Checks::all});
    Compiled outline = compiled(three_kernels(), checked);
    int tries = 0;
    outline.compile_kernel = [&](const KernelRequest& /*request*/) {
        ++tries;
        return CompileReply{.problem = "the disk is full"};
    };
    bench.engine.load(outline);
    for (int round = 0; round < 2; ++round) {
        EXPECT_THAT([&] { bench.engine.prepare(launch_of(three_kernels(), "inner", 1, 1, {{1}})); },
                    testing::ThrowsMessage<Error>(HasSubstr("the disk is full")));
    }
    EXPECT_EQ(tries, 1);
}

} // namespace
} // namespace offload::engine
