// Which programs get the Level Zero adapter, and with which driver.
#include "client/environment.h"
#include "server/contracts/locations.h"

#include <gmock/gmock.h>

namespace offload::preflight {
namespace {

using testing::HasSubstr;

/// A SYCL program that is checked on a machine with no GPU, and with a loader that DPC++ accepts.
class LevelZeroRoutes : public testing::Test {
protected:
    LevelZeroRoutes() {
        facts_.request.purpose = Purpose::check;
        facts_.program = {.path = "/app", .sycl = true};
        facts_.opencl.arranged.devices = {{"Intel CPU", "Xeon", false, true}};
        facts_.opencl.arranged.takes_layers = true;
        facts_.level_zero.loader = "/lib/libze_loader.so.1";
        facts_.level_zero.version = {1, 33, 1};
        facts_.llvm_spirv = "/tool";
    }

    void add_gpu() {
        facts_.level_zero.devices = {{"Arc"}};
        facts_.level_zero.drivers = {"npu.so", "gpu.so"};
        facts_.level_zero.gpu_driver = "gpu.so";
    }
    [[nodiscard]] Decision decide() const { return choose_route(facts_, run_checks(facts_)); }
    /// The value that gdb-offload gives the variable.
    [[nodiscard]] std::string setting(const std::string& name) const {
        const Decision decision = decide();
        EnvironmentChanges changes =
            client::setup_for(decision.route.value(), facts_, decision).environment;
        return changes.contains(name) ? changes[name].value_or("") : "untouched";
    }
    std::string selector_for(const std::string& given) {
        facts_.environment["ONEAPI_DEVICE_SELECTOR"] = given;
        return setting("ONEAPI_DEVICE_SELECTOR");
    }

    Facts facts_;
};

TEST_F(LevelZeroRoutes, ADirectCallerNeedsNoOpenCl) {
    facts_.program = {.path = "/app", .level_zero = true};
    facts_.opencl = {};
    EXPECT_EQ(decide().route, Route::cpu);
    EXPECT_EQ(setting(variable::level_zero_driver), "");
    facts_.request.device = DeviceChoice::gpu;
    EXPECT_THAT(decide().explanation, HasSubstr("--device gpu cannot work"));
    add_gpu();
    EXPECT_EQ(decide().route, Route::host);
    EXPECT_EQ(setting(variable::level_zero_driver), "gpu.so");
    EXPECT_EQ(setting("ZE_ENABLE_ALT_DRIVERS"),
              helper_path(level_zero_library).string() + ",npu.so");
    facts_.request.device = DeviceChoice::cpu;
    EXPECT_EQ(setting("ZE_ENABLE_ALT_DRIVERS"), helper_path(level_zero_library));
    facts_.request.may_pose = false;
    EXPECT_EQ(decide().route, std::nullopt);
}

TEST_F(LevelZeroRoutes, SyclStaysOnTheBackendThatWasChosen) {
    EXPECT_EQ(selector_for(""), "opencl:*");
    EXPECT_EQ(selector_for("*:gpu"), "opencl:*");
    EXPECT_EQ(setting("ZE_ENABLE_ALT_DRIVERS"), "untouched");
    EXPECT_EQ(selector_for("level_zero:gpu"), "untouched");
    EXPECT_EQ(decide().level_zero, LevelZeroDriver::cpu);
    EXPECT_EQ(selector_for("level_zero:1"), "level_zero:*");
    add_gpu();
    EXPECT_EQ(selector_for(""), "untouched");
    EXPECT_EQ(decide().level_zero, LevelZeroDriver::vendor);
    EXPECT_EQ(selector_for("opencl:cpu"), "opencl:*");
    EXPECT_EQ(decide().level_zero, LevelZeroDriver::none);
}

TEST_F(LevelZeroRoutes, AnOldLoaderSendsSyclThroughOpenCl) {
    facts_.level_zero.version = {1, 8, 12};
    EXPECT_EQ(selector_for("level_zero:*"), "opencl:*");
    EXPECT_THAT(decide().explanation, HasSubstr("version 1.8, which is too old for DPC++ (fix: "));
}

TEST_F(LevelZeroRoutes, TheUsersKindOfCommandListIsKept) {
    add_gpu();
    EXPECT_EQ(setting("UR_L0_USE_IMMEDIATE_COMMANDLISTS"), "1");
    facts_.environment["SYCL_PI_LEVEL_ZERO_USE_IMMEDIATE_COMMANDLISTS"] = "0";
    EXPECT_EQ(setting("UR_L0_USE_IMMEDIATE_COMMANDLISTS"), "untouched");
}

TEST_F(LevelZeroRoutes, AScriptIsShownNoGpuThatIsNotThereUnlessItAsks) {
    facts_.program = {.path = "/script"};
    EXPECT_EQ(decide().level_zero, LevelZeroDriver::none);
    facts_.request.device = DeviceChoice::cpu;
    EXPECT_EQ(decide().level_zero, LevelZeroDriver::cpu);
    facts_.request.device = DeviceChoice::automatic;
    add_gpu();
    EXPECT_EQ(decide().level_zero, LevelZeroDriver::vendor);
    facts_.opencl = {};
    EXPECT_EQ(decide().route, Route::host);
}

} // namespace
} // namespace offload::preflight
