// `--checks bounds`. Intel's runtime for CPUs takes SPIR-V, so under a layer that makes it look
// like a GPU it really runs device copies. scripts/test-gpu runs them on hardware.
#include "tests/support/checker.h"
#include "tests/support/intel_gpu.h"

#include <nlohmann/json.hpp>

namespace offload::test {
namespace {

using testing::SizeIs;

class Bounds : public Checker {
protected:
    void pose_as_gpu() {
        use_intel_runtime();
        environment_["OPENCL_LAYERS"] = built("libgpu_layer.so");
        environment_["SYCL_DEVICE_ALLOWLIST"] = "BackendName:opencl";
    }

    [[nodiscard]] nlohmann::json last_report() const {
        return nlohmann::json::parse(read_file(path("report.json")));
    }

    /// Runs the program with its bounds checked in the executor, and then on the device.
    Report expect_same_on_device(const Strings& program, uint64_t on_device) {
        // A sample that has every work-group keeps the launches in the executor.
        const Report expected = report_on(program, {"--checks", "bounds", "--sample-groups", "99"});
        const nlohmann::json in_executor = last_report();
        EXPECT_EQ(in_executor.at("launches").at("on_device"), 0);
        Report found = report_on(program, bounds_);
        EXPECT_EQ(last_report().at("launches").at("on_device"), on_device);
        EXPECT_EQ(last_report().at("findings"), in_executor.at("findings"));
        EXPECT_EQ(found.status, expected.status);
        const auto printed = [](const Report& report) {
            Strings lines = split(report.output, "\n");
            std::erase_if(lines,
                          [](const std::string& line) { return line.starts_with("gdb-offload"); });
            return lines;
        };
        EXPECT_EQ(printed(found), printed(expected));
        return found;
    }

    const Strings bounds_{"--checks", "bounds"};
};

TEST_F(Bounds, OnACpuTheExecutorReportsOnlyBounds) {
    const Report report = report_on(
        kernels("memory.cl", true, {"past_the_end", "null_pointer", "zero_divisor"}), bounds_);
    ASSERT_THAT(report.findings, SizeIs(2));
    EXPECT_EQ(report.findings[1].kind, "null-dereference");
    EXPECT_THAT(report.output, HasSubstr("3 launches were checked for bounds only"));
    EXPECT_THAT(report.output,
                HasSubstr("In the executor: 3 launches, because the device is a CPU."));
    EXPECT_EQ(last_report().at("launches").at("in_executor"), 3);
}

TEST_F(Bounds, InTheExecutorAnUnwrittenIndexIsCheckedAndAnEndlessWaitIsNoPass) {
    const Strings unwritten{
        "run_kernel", "-s",
        "kernel void k(global int* out) { int at[2]; out[5000 + at[*out]] = 1; }", "k"};
    EXPECT_THAT(report_on(unwritten, bounds_).findings, SizeIs(1));
    const Strings waiting{"run_kernel", "-s", "kernel void k(global int* out) { while (!*out) {} }",
                          "k"};
    environment_["GDB_OFFLOAD_DEADLOCK_MS"] = "100";
    EXPECT_EQ(report_on(waiting, bounds_).status, 16);
}

TEST_F(Bounds, TheDeviceMakesTheExecutorsFindingsInEachKindOfMemory) {
    REQUIRE_SYCL();
    pose_as_gpu();
    const Report report = expect_same_on_device(
        kernels("memory.cl", true,
                {"private_through_helper", "constant_table", "pointer_chosen_in_loop",
                 "atomic_outside", "async_copy", "made_up_value_causes_nothing_more",
                 "null_pointer", "pointer_in_local_memory"}),
        7);
    EXPECT_THAT(report.findings, SizeIs(8));
    EXPECT_THAT(report.output,
                HasSubstr("In the executor: 1 launch of pointer_in_local_memory, because "
                          "it uses a pointer that comes from memory"));
    // The refusal now comes from the cache.
    EXPECT_THAT(report_on(kernels("memory.cl", true, {"pointer_in_local_memory"}), bounds_).output,
                HasSubstr("because it uses a pointer"));
}

TEST_F(Bounds, TestsThatAreHoistedFromLoopsMissNothing) {
    REQUIRE_SYCL();
    pose_as_gpu();
    EXPECT_THAT(expect_same_on_device(kernels("bounds.cl", true), 8).findings, SizeIs(8));
}

TEST_F(Bounds, ASearchThatRunsOffItsBufferEnds) {
    REQUIRE_SYCL();
    pose_as_gpu();
    const Report report = report_on(
        {"run_kernel", "-s",
         "kernel void k(global int* out) { long at = 0; while (out[at] != 7) ++at; *out = 1; }",
         "k"},
        bounds_);
    ASSERT_THAT(report.findings, SizeIs(1));
    EXPECT_THAT(report.findings[0].message, HasSubstr("work-item (0,0,0) read out[4096]"));
    EXPECT_THAT(report.output, HasSubstr("out: 1 0"));
}

TEST_F(Bounds, SyclsAccessorsAndUsmAreCheckedOnTheDevice) {
    REQUIRE_SYCL();
    pose_as_gpu();
    EXPECT_THAT(expect_same_on_device(
                    {"sycl_faults", "bug", "accessor", "local_accessor", "atomic_in_header"}, 3)
                    .findings,
                SizeIs(3));
}

TEST_F(Bounds, ACrashOnAGpuIsExplainedThereOrElseInTheExecutor) {
    REQUIRE_SYCL();
    pose_as_gpu();
    const std::string wild =
        debug({"run"}, {"run_kernel", "-g", "128", "-l", "16", "wild", "crashes.cl"}).text;
    EXPECT_THAT(wild,
                HasSubstr("work-item (77,0,0) wrote out[" + std::to_string(int64_t{77} << 36)));
    EXPECT_THAT(wild, Not(HasSubstr("once more")));
    const std::string misaligned =
        debug({"run"},
              {"run_kernel", "-s",
               "kernel void k(global int* out) { *(global int16*)(out + 1) = *out; }", "k"})
            .text;
    EXPECT_THAT(misaligned, HasSubstr("once more, with every launch in the executor"));
    EXPECT_THAT(misaligned, HasSubstr("misaligned-access"));
}

std::string intel_runtime_library() {
    for (const Path& file : list_directory(OFFLOAD_INTEL_RUNTIME)) {
        if (file.extension() == ".icd") {
            return std::string(trim(read_file(file)));
        }
    }
    return OFFLOAD_INTEL_RUNTIME;
}

std::string newer_libstdcxx() {
    const Path library = Path(intel_runtime_library()).parent_path() / "../libstdc++.so.6";
    return file_exists(library) ? library.string() : "";
}

class BoundsOnIntelsDriver : public Bounds {
protected:
    void SetUp() override {
        if (!file_exists(built("libze_launches.so")) || !has_sycl()) {
            ASSERT_FALSE(environment_value("CI")) << "CI needs Intel's GPU driver";
            GTEST_SKIP() << "no copy of Intel's GPU driver; scripts/setup unpacks one";
        }
        simulate_arc_card(environment_);
        environment_["LD_LIBRARY_PATH"] = OFFLOAD_INTEL_GPU "/lib:" OFFLOAD_INTEL_GPU "/ze";
    }
};

TEST_F(BoundsOnIntelsDriver, TheSpirvIsAccepted) {
    write("vendors/intel.icd", OFFLOAD_INTEL_GPU "/lib/libigdrcl.so\n");
    environment_["OCL_ICD_VENDORS"] = path("vendors");
    const Report report = report_on(
        kernels("bounds.cl", false, {"last_round_of_a_loop", "loop_with_a_barrier", "maths"}),
        bounds_);
    EXPECT_THAT(report.output, HasSubstr("Where: 3 launches on the GPU, 0 in the executor."));
}

TEST_F(BoundsOnIntelsDriver, LevelZeroRunsDeviceCopiesToo) {
    std::filesystem::copy(built("ocl-100"), path());
    // The CPU's threads cannot make the driver migrate memory, and an integrated GPU needs none.
    environment_["ProductFamilyOverride"] = "tgllp";
    environment_["HardwareInfoOverride"] = "1x6x16";
    environment_["ZE_ENABLE_ALT_DRIVERS"] = built("libze_launches.so");
    environment_["TEST_ZE_RUNTIME"] = intel_runtime_library();
    // That runtime needs a newer libstdc++ than the one that the driver would load first.
    environment_["LD_PRELOAD"] = newer_libstdcxx();
    EXPECT_THAT(expect_same_on_device({"ze_scenarios", "overrun", "bug"}, 2).findings, SizeIs(2));
}

} // namespace
} // namespace offload::test
