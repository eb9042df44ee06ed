#include "server/contracts/vendor_options.h"

#include <gmock/gmock.h>

namespace offload {
namespace {

using Variables = std::map<std::string, std::string>;

VendorOptions options_of(std::string_view platform, const Variables& variables) {
    return vendor_options(platform, [&](const char* name) {
        return variables.contains(name) ? std::optional(variables.at(name)) : std::nullopt;
    });
}

TEST(VendorOptions, EachPlatformReadsItsOwnVariablesAlone) {
    Variables all{
        {"POCL_EXTRA_BUILD_FLAGS", "-DPOCL"},          {"AMD_OCL_BUILD_OPTIONS", "-DINSTEAD"},
        {"AMD_OCL_BUILD_OPTIONS_APPEND", "-DAMD"},     {"CLOVER_EXTRA_BUILD_OPTIONS", "-DBUILD"},
        {"CLOVER_EXTRA_COMPILE_OPTIONS", "-DCOMPILE"}, {"IGC_ExtraOCLOptions", "-DIGC"},
        {"InjectInternalBuildOptions", "-DKEY"},       {"CL_CONFIG_USE_FAST_RELAXED_MATH", "True"}};
    for (const auto& [platform, building, compiling] :
         {std::tuple("Portable Computing Language", "-DPOCL", "-DPOCL"),
          {"AMD Accelerated Parallel Processing", "-DAMD", "-DAMD"},
          {"Clover", "-DBUILD", "-DCOMPILE"},
          {"Intel(R) OpenCL Graphics", "-DIGC", "-DIGC"},
          {"Intel(R) OpenCL", "-cl-fast-relaxed-math", "-cl-fast-relaxed-math"},
          {"NVIDIA CUDA", "", ""}}) {
        const VendorOptions options = options_of(platform, all);
        EXPECT_EQ(options.for_building, building) << platform;
        EXPECT_EQ(options.for_compiling, compiling) << platform;
        EXPECT_EQ(options.replacement.value_or(""), contains(platform, "AMD") ? "-DINSTEAD" : "");
    }
    all["NEOReadDebugKeys"] = "1";
    EXPECT_THAT(split(options_of("Intel(R) OpenCL HD Graphics", all).for_building),
                testing::ElementsAre("-DKEY", "-DIGC"));
}

} // namespace
} // namespace offload
