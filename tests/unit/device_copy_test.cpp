// Device copies in PTX, which only a GPU can run. tests/dialogues/bounds_test.cpp runs SPIR-V.
#include "server/compiler/compile.h"
#include "tests/unit/engine_bench.h"

namespace offload::compiler {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

struct PtxCopy {
    explicit PtxCopy(const std::string& source) {
        const TemporaryDirectory scratch(std::filesystem::temp_directory_path(), "ptx-");
        manifest = compile(
            CompileJob{.recipe = *engine::recipe_of(source),
                       .variant = {.device = DeviceTarget{DeviceTarget::Format::ptx, 90, "k"}}},
            scratch.path());
        text = read_file(scratch.path() / "module.so");
    }

    Manifest manifest;
    std::string text;
};

TEST(DeviceCopy, InPtxItTakesTheExtraParametersAndImportsNothing) {
    const PtxCopy copy("kernel void k(global float* out, constant float* in, local float* unused) {"
                       "  float own[2] = {1, 2};"
                       "  out[get_global_id(0)] = exp(in[3]) / rsqrt(own[1]); }");
    // An access that is known to be inside its variable needs no test.
    EXPECT_THAT(copy.manifest.bounds_tests, SizeIs(2));
    EXPECT_THAT(copy.manifest.given_pointers, SizeIs(2));
    EXPECT_THAT(copy.text, HasSubstr(".entry k("));
    EXPECT_THAT(copy.text, HasSubstr(".ptr .const .align 4 k_param_1"));
    // After its own three come the report, two numbers for each pointer, and four for the range.
    EXPECT_THAT(copy.text, HasSubstr(".u64 k_param_11\n)"));
    EXPECT_THAT(copy.text, Not(HasSubstr(".extern")));
}

TEST(DeviceCopy, InPtxNoAccessIsWiderThanItsAlignment) {
    const PtxCopy bytes(
        "kernel void k(global char* in, global char16* out) { *out = vload16(0, in + 1); }");
    EXPECT_THAT(bytes.text, HasSubstr("ld.global.u8"));
    EXPECT_THAT(bytes.text, Not(HasSubstr("ld.global.v4.u32")));
    const PtxCopy table("kernel void k(global double* out) { *out = sin(*out); }");
    EXPECT_THAT(table.text, HasSubstr(".const .align 16 .b8 PIBITS_TBL"));
}

TEST(DeviceCopy, WhatOnlyTheExecutorCanDoIsRefusedWithItsReason) {
    for (const auto& [body, reason] :
         {std::pair("printf(\"%d\", *out);", "it calls printf at k.cl:1"),
          {"*out = work_group_reduce_add(*out);", "it calls work_group_reduce_add, which"},
          {"atomic_load((global atomic_int*)out);", "it calls atomic_load, which"},
          {"static global int calls; *out = ++calls;", "the program-scope variable k.calls"},
          {"**(global int* global*)out = 1;", "a pointer that comes from memory"}}) {
        const PtxCopy copy(std::string("kernel void k(global int* out) { ") + body + " }");
        EXPECT_THAT(copy.manifest.kernels.at(0).unsupported, HasSubstr(reason));
        EXPECT_EQ(copy.text, "");
    }
}

} // namespace
} // namespace offload::compiler
