// Our copy of a kernel follows the device and the build options. The rest of the program's
// environment must not affect it.
#include "tests/support/checker.h"

namespace offload::test {
namespace {

using testing::AllOf;

class Compiling : public Checker {
protected:
    Compiling() {
        write("k.cl", "#ifndef FACTOR\n#define FACTOR 2\n#endif\n"
                      "__kernel void k(__global int* out) { out[0] = 7 * FACTOR; }\n");
    }

    [[nodiscard]] std::string checked(Strings options = {}) const {
        options.insert(options.begin(), {"run_kernel", "-g", "1"});
        options.insert(options.end(), {"k", "k.cl"});
        return check(options).text;
    }

    static auto gives(const std::string& result) {
        return AllOf(HasSubstr("out: " + result + " "), HasSubstr("1 launch was checked"));
    }
};

TEST_F(Compiling, PoclsExtraFlagsComeAfterTheProgramsOwn) {
    EXPECT_THAT(checked(), gives("14"));
    environment_["POCL_EXTRA_BUILD_FLAGS"] = "-g -DFACTOR=3";
    EXPECT_THAT(checked(), gives("21"));
    EXPECT_THAT(checked({"-L", "-o", "-w -DFACTOR=5"}), gives("21"));
}

TEST_F(Compiling, AProgramThatIsNotLaunchedIsReadOnlyForTheSakeOfItsHeaders) {
    start_without_cache();
    const auto made_by_building = [&](const std::string& file) {
        EXPECT_THAT(check({"run_kernel", "missing", file}).text, HasSubstr("error -46"));
        std::string extensions;
        for (const Path& entry : list_directory(cache() / "modules")) {
            extensions += entry.extension();
        }
        return extensions;
    };
    EXPECT_EQ(made_by_building("k.cl"), "");
    write("outer.cl", "#include \"" + path("k.cl").string() + "\"\n");
    EXPECT_EQ(made_by_building("outer.cl"), ".bc");
}

TEST_F(Compiling, AnotherVendorsFlagsDoNotCount) {
    REQUIRE_SYCL();
    use_intel_runtime();
    environment_["POCL_EXTRA_BUILD_FLAGS"] = environment_["AMD_OCL_BUILD_OPTIONS"] = "-DFACTOR=3";
    EXPECT_THAT(checked(), gives("14"));
}

TEST_F(Compiling, AnUnknownOptionLeavesTheLaunchToTheVendor) {
    REQUIRE_SYCL();
    use_intel_runtime();
    EXPECT_THAT(checked({"-o", "-Werror -cl-mad-enable -g"}), gives("14"));
    EXPECT_THAT(checked({"-o", "-triple spir64"}),
                AllOf(HasSubstr("out: 14 "), HasSubstr("1 skipped"),
                      HasSubstr("does not know the build option -triple")));
}

TEST_F(Compiling, TheProgramsEnvironmentDoesNotReachOurTools) {
    start_without_cache();
    std::filesystem::create_directory(path("lib"));
    std::filesystem::copy(built("libmodule.so"), path("lib/libLLVM.so.19.1"));
    environment_["LD_LIBRARY_PATH"] = path("lib");
    environment_["CCC_OVERRIDE_OPTIONS"] = "+-DFACTOR=3";
    EXPECT_THAT(checked(), gives("14"));

    environment_["GDB_OFFLOAD_LIBRARY_PATH"] = path("lib");
    EXPECT_THAT(checked({"-o", "-DANEW"}), HasSubstr("symbol lookup error"));
}

class Conversions : public Checker {
protected:
    static Strings rows(const std::string& text) {
        Strings lines = split(text, "\n");
        std::erase_if(lines, [](const std::string& line) { return !contains(line, " by "); });
        // PoCL uses AVX-512's unsigned conversions only if its LLVM knows the processor by name.
        std::erase_if(lines, [](const std::string& line) {
            return __builtin_cpu_supports("avx512vl") && contains(line, " to u");
        });
        return lines;
    }
};

TEST_F(Conversions, OnACpuTheyGiveWhatItsRuntimeGives) {
    const Strings plain = rows(execute({built("conversions"), "conversions.cl"}).text);
    ASSERT_GE(plain.size(), 32U);
    const Transcript run = check({"conversions", "conversions.cl"});
    EXPECT_THAT(run.text, HasSubstr("1 launch was checked"));
    EXPECT_THAT(rows(run.text), testing::ElementsAreArray(plain));
    const Transcript debugged =
        debug({"run"}, {"conversions", "conversions.cl"}, {"--all-launches"});
    EXPECT_THAT(rows(debugged.text), testing::ElementsAreArray(plain));
}

TEST_F(Conversions, OnAGpuTheySaturate) {
    environment_["OPENCL_LAYERS"] = built("libgpu_layer.so");
    const std::string text =
        check({"conversions", "conversions.cl", "gpu"}, {"--device", "gpu"}).text;
    for (const std::string way : {"cast", "convert", "vector"}) {
        EXPECT_THAT(text,
                    HasSubstr("float to int by " + way +
                              ": -1 300 -300 70000 -70000 2147483647 -2147483648 2147483647 "
                              "2147483647 -2147483648 2147483647 2147483647 -2147483648 0\n"));
        EXPECT_THAT(text, HasSubstr("double to uint by " + way +
                                    ": 0 300 0 70000 0 3000000000 0 4294967295 4294967295 0 "
                                    "4294967295 4294967295 0 0\n"));
    }
}

TEST_F(Conversions, OfAConstantAreNotUndefined) {
    write("k.cl", "int whole(float x) { return x; }\n"
                  "__kernel void k(__global int* out) {\n"
                  "    out[0] = (int)1e20f;\n"
                  "    out[1] = whole(1e20f) < 0 ? 1 : 2;\n"
                  "    out[2] = convert_int2((float2)NAN).y;\n"
                  "    out[3] = 7;\n"
                  "}\n");
    EXPECT_THAT(check({"run_kernel", "-g", "1", "k", "k.cl"}).text,
                HasSubstr("out: -2147483648 1 -2147483648 7\n"));
}

} // namespace
} // namespace offload::test
