#include "tests/support/intel_machine.h"

#include <nlohmann/json.hpp>

namespace offload::test {
namespace {

class Preflight : public IntelMachine {
protected:
    void check(Strings words = {}) {
        words.insert(words.begin(), {"preflight", "--format", "json", "--sysroot", "root"});
        const Transcript run = offload(words);
        status_ = run.status;
        report_ = nlohmann::json::parse(run.text);
        EXPECT_EQ(report_["schema"], 1);
        for (const auto& entry : report_["checks"]) {
            if (entry["status"] == "fail" || entry["status"] == "warn") {
                EXPECT_TRUE(!entry.value("found", "").empty() &&
                            !entry.value("needed", "").empty() && !entry.value("fix", "").empty())
                    << entry;
            }
        }
    }

    /// "STATUS: FOUND; FIX"
    [[nodiscard]] std::string result(const std::string& id) const {
        for (const auto& entry : report_["checks"]) {
            if (entry["id"] == id) {
                return entry["status"].get<std::string>() + ": " +
                       entry["found"].get<std::string>() + "; " + entry["fix"].get<std::string>();
            }
        }
        return "absent";
    }

    nlohmann::json report_;
    int status_ = 0;
};

using testing::AllOf;
using testing::StartsWith;

TEST_F(Preflight, AReadyMachineStopsOnTheDevice) {
    environment_["ZET_ENABLE_PROGRAM_DEBUGGING"] = "1";
    check({"--stop-on", "device"});
    for (const char* id : {"ze-debug-env", "kernel-debug-switch", "gpu-family", "device-node",
                           "ze-init", "ze-debug-attach", "backend", "gdbserver-ze"}) {
        EXPECT_THAT(result(id), StartsWith("pass")) << id;
    }
    EXPECT_EQ(report_["route"]["name"], "intel");
    EXPECT_EQ(status_, 0);
}

TEST_F(Preflight, TheSwitchBeingOffIsTracedToTheFallback) {
    turn_switch_off();
    environment_["ZET_ENABLE_PROGRAM_DEBUGGING"] = "1";
    check();
    const std::string fix = "echo 1 | sudo tee /sys/class/drm/card0/prelim_enable_eu_debug";
    EXPECT_THAT(result("kernel-debug-switch"),
                AllOf(StartsWith("fail"), HasSubstr(fix), HasSubstr("resets the GPU")));
    EXPECT_THAT(result("ze-init"), StartsWith("pass: Level Zero lists Test GPU"));
    EXPECT_THAT(result("ze-debug-init"),
                AllOf(StartsWith("fail"), HasSubstr("0x70020000"), HasSubstr(fix)));
    EXPECT_THAT(result("backend"), AllOf(StartsWith("fail"), HasSubstr("fall back to OpenCL")));
    EXPECT_EQ(report_["route"]["name"], "cpu");
    EXPECT_EQ(status_, 0);
    EXPECT_EQ(read_file(path("root/sys/class/drm/card0/prelim_enable_eu_debug")), "0\n");

    check({"--stop-on", "device"});
    EXPECT_TRUE(report_["route"]["name"].is_null());
    EXPECT_EQ(status_, 1);
}

TEST_F(Preflight, EachXeSwitchIsFoundOnItsOwnCard) {
    add_card("card1", "0xe20b", "device/enable_eudebug", "0");
    add_card("card2", "0xe20b", "device/prelim_enable_eudebug", "1");
    add_card("card3", "0xe20b", "device/prelim_v2_enable_eudebug", "0");
    write("root/sys/class/drm/card0-DP-1/device/vendor", "0x8086\n");
    write("root/sys/class/drm/card4/device/vendor", "0x1002\n");
    check();
    EXPECT_THAT(
        result("kernel-debug-switch"),
        AllOf(StartsWith("fail"), Not(HasSubstr("card4")), Not(HasSubstr("DP-1")),
              HasSubstr("; echo 1 | sudo tee /sys/class/drm/card1/device/enable_eudebug && "
                        "echo 1 | sudo tee /sys/class/drm/card3/device/prelim_v2_enable_eudebug")));
}

TEST_F(Preflight, MainlineDriverOldFamilyVirtualFunctionMissingNodeAndYama) {
    std::filesystem::remove_all(path("root"));
    add_card("card0", "0x9a49", "", "");
    write("root/sys/class/drm/card0/device/physfn", "");
    write("root/proc/sys/kernel/yama/ptrace_scope", "1\n");
    check();
    EXPECT_THAT(result("kernel-driver"), AllOf(StartsWith("fail"), HasSubstr("mainline i915")));
    EXPECT_THAT(result("gpu-family"), AllOf(StartsWith("fail"), HasSubstr("Tiger Lake")));
    EXPECT_THAT(result("gpu-physical-function"), StartsWith("fail"));
    EXPECT_THAT(result("device-node"), StartsWith("fail: /dev/dri/renderD128 is missing"));
    EXPECT_THAT(result("ptrace"), StartsWith("warn"));
}

TEST_F(Preflight, ADriverThatCrashesHangsOrRefusesIsAFinding) {
    environment_["GDB_OFFLOAD_PROBE_SECONDS"] = "2";
    environment_["TEST_ZE_DRIVER"] = "crash";
    check();
    EXPECT_THAT(result("ze-init"), StartsWith("fail: the driver crashed"));
    environment_["TEST_ZE_DRIVER"] = "hang";
    check();
    EXPECT_THAT(result("ze-init"), StartsWith("fail: the driver hung"));
    environment_["TEST_ZE_DRIVER"] = "no-attach";
    check();
    EXPECT_THAT(result("ze-debug-attach"), StartsWith("fail"));
}

TEST_F(Preflight, ProgramsAreKnownByModelDebugInfoAndOptimisation) {
    check({built("reduce")});
    EXPECT_THAT(result("program-model"), StartsWith("pass: the program uses OpenCL"));
    EXPECT_THAT(result("program-optimisation"), StartsWith("pass"));
    EXPECT_EQ(report_["route"]["name"], "cpu");
    REQUIRE_SYCL();
    check({built("device_memory")});
    EXPECT_THAT(result("program-model"), StartsWith("pass: the program uses SYCL"));
    EXPECT_THAT(result("program-debug-info"), StartsWith("pass"));
    EXPECT_THAT(result("program-optimisation"), StartsWith("pass"));
    check({built("device_memory_release")});
    EXPECT_THAT(result("program-debug-info"), AllOf(StartsWith("fail"), HasSubstr("-g -O0")));
    EXPECT_THAT(result("program-optimisation"), StartsWith("warn"));
}

TEST_F(Preflight, TheAdapterWrapsTheDriverThatHasTheGpuAndNeverItself) {
    const std::string driver = built("libze_intel_gpu.so.1");
    const auto settings = [&] {
        return offload({"preflight", "--environment", "--stop-on", "host", built("level_zero")})
            .text;
    };
    environment_["ZE_ENABLE_ALT_DRIVERS"] = "libnpu.so," + driver;
    EXPECT_THAT(settings(), AllOf(HasSubstr("GDB_OFFLOAD_ZE_DRIVER=" + driver + "\n"),
                                  HasSubstr("/libgdb-offload-level-zero.so,libnpu.so\n")));
    environment_["ZE_ENABLE_ALT_DRIVERS"] = "/outer/libgdb-offload-level-zero.so";
    environment_["GDB_OFFLOAD_ZE_DRIVER"] = driver;
    EXPECT_THAT(settings(), AllOf(HasSubstr("GDB_OFFLOAD_ZE_DRIVER=" + driver + "\n"),
                                  Not(HasSubstr("/outer/"))));
}

TEST_F(Preflight, AProcessThatBypassesTheAdapterIsNamed) {
    const std::string drivers = "ZE_ENABLE_ALT_DRIVERS=" + built("libze_intel_gpu.so.1").string();
    EXPECT_THAT(
        offload({"check", "--", "/usr/bin/env", drivers, built("level_zero")}).text,
        HasSubstr("level_zero was not analysed, because it used a Level Zero driver directly"));
}

TEST_F(Preflight, TheTextEndsWithTheRoute) {
    turn_switch_off();
    const Transcript run = offload({"preflight", "--sysroot", "root"});
    EXPECT_THAT(run.text, HasSubstr("needed: the debug switch at 1"));
    EXPECT_THAT(split(run.text, "\n").back(), StartsWith("Route: kernels run and stop on the CPU"));
}

} // namespace
} // namespace offload::test
