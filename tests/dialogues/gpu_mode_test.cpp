// The GPU routes, against stand-ins. scripts/test-gpu runs them on real hardware.
#include "tests/support/intel_machine.h"

namespace offload::test {
namespace {

class GpuMode : public IntelMachine {
protected:
    GpuMode() { environment_["OPENCL_LAYERS"] = built("libgpu_layer.so"); }
    const Strings sysroot_{"--sysroot", "root"};
};

TEST_F(GpuMode, OnlyLaunchesOfInterestLeaveTheGpu) {
    const Transcript run =
        debug({"break " + at("queues.cl", "append"), "run", "print data[0]", "info offload kernels",
               "delete", "continue"},
              {"queues", "gpu", "sub_buffers", "host_flags"}, {"--stop-on", "host"});
    EXPECT_THAT(run.text, HasSubstr("the program keeps its GPU"));
    EXPECT_THAT(run.lines_starting("alias "),
                ElementsAre(HasSubstr("launched 1 time, 0 in the executor")));
    EXPECT_THAT(run.values(), ElementsAre("1"));
    EXPECT_THAT(run.text, HasSubstr("host_flags: 13 13 13 13"));
}

TEST_F(GpuMode, CoarseSvmIsMapped) {
    expect_same_results({"queues", "gpu", "svm"});
}

TEST_F(GpuMode, ALoaderThatIgnoresLayersIsReplaced) {
    environment_["LD_LIBRARY_PATH"] = built("deaf");
    EXPECT_THAT(offload({"preflight", built("reduce")}).lines_starting("warn  opencl-layers"),
                ElementsAre(HasSubstr("ignores OPENCL_LAYERS")));
    EXPECT_THAT(debug({"break reduce", "run"}, {"reduce", "gpu"}).stops(),
                ElementsAre(stop("reduce.cl", "id", 0)));
}

TEST_F(GpuMode, WithTheSwitchOffTheUserGetsTheCauseTheFixAndAStop) {
    REQUIRE_SYCL();
    turn_switch_off();
    environment_["ZET_ENABLE_PROGRAM_DEBUGGING"] = "1";
    environment_["ONEAPI_DEVICE_SELECTOR"] = "level_zero:gpu";
    environment_["SYCL_DEVICE_ALLOWLIST"] = "BackendName:opencl";
    const Transcript run =
        debug({"tbreak " + at("transform.cpp", "load"), "run", "print in[3]", "continue"},
              {"transform", "gpu"}, sysroot_);
    EXPECT_THAT(run.lines_starting("gdb-offload: ").at(0),
                testing::AllOf(HasSubstr("the program keeps its GPU"),
                               HasSubstr("prelim_enable_eu_debug is 0"),
                               HasSubstr("echo 1 | sudo tee")));
    EXPECT_THAT(run.values(), ElementsAre("103"));
    EXPECT_THAT(run.text, HasSubstr("results 155 60 30"));
}

TEST_F(GpuMode, AKernelOnDeviceUsmStops) {
    REQUIRE_SYCL();
    environment_["SYCL_DEVICE_ALLOWLIST"] = "BackendName:opencl";
    const Transcript run = debug({"tbreak " + at("device_memory.cpp", "square"), "run", "continue"},
                                 {"device_memory"}, {"--stop-on", "host"});
    EXPECT_THAT(run.stops(), ElementsAre(stop("device_memory.cpp", "square", 0)));
    EXPECT_THAT(run.text, HasSubstr("result 9"));
}

TEST_F(GpuMode, TheIntelRouteStartsGdbOneapiWithItsEnvironment) {
    environment_["INTELGT_AUTO_ATTACH_DISABLE"] = "1";
    const Transcript run =
        debug({"show environment", "break " + at("level_zero.c", "backend"), "run", "offload item"},
              {"level_zero"}, sysroot_);
    EXPECT_THAT(run.text, HasSubstr("on the GPU (Test GPU), under gdb-oneapi"));
    EXPECT_THAT(run.text, HasSubstr("\nZET_ENABLE_PROGRAM_DEBUGGING=1\n"));
    EXPECT_THAT(run.text, HasSubstr("\nONEAPI_DEVICE_SELECTOR=level_zero:gpu\n"));
    EXPECT_THAT(run.text, Not(HasSubstr("INTELGT_AUTO_ATTACH_DISABLE")));
    EXPECT_THAT(run.text, HasSubstr("not stopped in a kernel"));
}

TEST_F(GpuMode, TheIntelRouteReadsGdbOneapisVariables) {
    const Transcript run = debug(
        {"set $_workitem_global_id = {9, 1, 0}", "set $_workitem_local_id = {1, 1, 0}",
         "set $_thread_workgroup = {2, 0, 0}", "break " + at("level_zero.c", "backend"), "run"},
        {"level_zero"}, sysroot_);
    EXPECT_THAT(run.text, HasSubstr("work-item (9,1,0), local id (1,1,0) in group (2,0,0)]"));
}

TEST_F(GpuMode, TheIntelRouteNoticesTheWrongBackendAtRunTime) {
    const Transcript failed =
        debug({"set environment TEST_ZE_DRIVER=switch-off", "break kernel.cpp:3", "run"},
              {"level_zero"}, sysroot_);
    EXPECT_THAT(failed.text, HasSubstr("Level Zero failed to initialise"));
    EXPECT_THAT(failed.text, HasSubstr("never stopped: Level Zero never initialised"));

    const Transcript strayed =
        debug({"file " + built("reduce").string(), "break reduce.cl:20", "run"}, {"level_zero"},
              sysroot_);
    EXPECT_EQ(strayed.count("launches kernels through OpenCL, not Level Zero"), 1U);
    EXPECT_THAT(strayed.text, HasSubstr("never stopped: the kernels ran through OpenCL"));
}

} // namespace
} // namespace offload::test
