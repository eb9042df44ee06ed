#include "client/environment.h"
#include "server/preflight/rules/rules.h"

#include <gmock/gmock.h>

namespace offload::preflight {
namespace {

using testing::HasSubstr;

/// A SYCL program on a machine where every route but NVIDIA's works.
class Rules : public testing::Test {
protected:
    Rules() {
        facts_.program = {.path = "/app", .sycl = true};
        facts_.system.cards = {{.name = "card0",
                                .device_id = 0x0bda,
                                .driver = "i915",
                                .switch_path = "/switch",
                                .switch_value = "1",
                                .node = "/dev/dri/renderD128",
                                .node_exists = true,
                                .node_accessible = true,
                                .node_group = "video"}};
        facts_.opencl.arranged.devices = {{"Intel", "Max", true, true},
                                          {"Intel", "Xeon", false, true}};
        facts_.opencl.arranged.takes_layers = true;
        facts_.level_zero.loader = "libze_loader.so.1";
        facts_.level_zero.devices = {{"Max", true}};
        facts_.level_zero_debugging = facts_.level_zero;
        facts_.gdb = facts_.gdb_oneapi = facts_.cuda_gdb = {"gdb", "/gdb", "13.1", "3.11", true};
        facts_.gdbserver_ze = facts_.llvm_spirv = "/tool";
    }

    [[nodiscard]] Check check(const std::string& id) const {
        const Checks checks = run_checks(facts_);
        const auto found = std::ranges::find(checks, id, &Check::id);
        return found != checks.end() ? *found : Check{.status = Status::skip};
    }
    [[nodiscard]] Decision decision() const { return choose_route(facts_, run_checks(facts_)); }
    [[nodiscard]] std::optional<Route> route() const { return decision().route; }

    Facts facts_;
};

TEST_F(Rules, EachChoiceGetsItsRoute) {
    EXPECT_EQ(route(), Route::intel);
    facts_.request.stop_on = StopChoice::host;
    EXPECT_EQ(route(), Route::host);
    facts_.request.device = DeviceChoice::cpu;
    EXPECT_EQ(route(), Route::cpu);
    facts_.request.stop_on = StopChoice::device;
    EXPECT_EQ(route(), std::nullopt);
}

TEST_F(Rules, TheDebuggingVariableMustBeExactlyOneButBlocksNothing) {
    for (const char* value : {"", "0", "2", "true", "01"}) {
        facts_.environment["ZET_ENABLE_PROGRAM_DEBUGGING"] = value;
        EXPECT_EQ(check("ze-debug-env").status, Status::fail) << value;
        EXPECT_EQ(route(), Route::intel);
    }
}

TEST_F(Rules, TheDebuggingVariableIsNeverSetForTheHostRoute) {
    EXPECT_FALSE(client::setup_for(Route::host, facts_, {})
                     .environment.contains("ZET_ENABLE_PROGRAM_DEBUGGING"));
}

TEST_F(Rules, SelectorsDecideTheBackend) {
    const std::vector<std::tuple<const char*, Status, Route>> cases{
        {"level_zero:gpu", Status::pass, Route::intel},
        {"level_zero:0", Status::pass, Route::intel},
        {"*:gpu", Status::warn, Route::intel},
        {"opencl:gpu", Status::fail, Route::host},
        {"!level_zero:*", Status::fail, Route::host},
        {"opencl:cpu", Status::fail, Route::cpu},
        {"gpu", Status::fail, Route::intel}};
    for (const auto& [selector, status, expected] : cases) {
        facts_.environment["ONEAPI_DEVICE_SELECTOR"] = selector;
        EXPECT_EQ(check("device-selector").status, status) << selector;
        EXPECT_EQ(route(), expected) << selector;
    }
}

TEST_F(Rules, OtherVariables) {
    facts_.environment = {{"ZE_AFFINITY_MASK", "0"},
                          {"ZEX_NUMBER_OF_CCS", "0:1,1:4"},
                          {"INTELGT_AUTO_ATTACH_DISABLE", "1"},
                          {"ZE_GDB_DO_NOT_ATTACH_TO_SUB_DEVICE", "x"},
                          {"LIBOMPTARGET_PLUGIN", "opencl"}};
    facts_.program.openmp = true;
    EXPECT_EQ(check("affinity-mask").status, Status::warn);
    EXPECT_EQ(check("compute-streamers").status, Status::fail);
    EXPECT_EQ(check("auto-attach").fix, "unset INTELGT_AUTO_ATTACH_DISABLE");
    EXPECT_EQ(check("gdb-skipped-devices").status, Status::warn);
    EXPECT_EQ(check("openmp-env").status, Status::fail);
}

TEST_F(Rules, AClosedNodeNamesItsGroup) {
    facts_.system.cards[0].node_accessible = false;
    EXPECT_THAT(check("device-node").fix, HasSubstr("usermod -aG video"));
    EXPECT_EQ(route(), Route::host);
}

TEST_F(Rules, AnOldIntegratedGpuOrAnUnknownOneDoesNotBlock) {
    facts_.system.cards.push_back(
        {.name = "card1", .device_id = 0x4680, .node_exists = true, .node_accessible = true});
    facts_.system.cards[0].device_id = 0x1234;
    EXPECT_EQ(check("gpu-family").status, Status::warn);
    EXPECT_EQ(check("kernel-debug-switch").status, Status::pass);
    EXPECT_EQ(route(), Route::intel);
}

TEST_F(Rules, AGpuThatVanishesUnderDebuggingIsNamed) {
    facts_.level_zero.devices.push_back({"Iris", false});
    EXPECT_EQ(check("ze-debug-init").status, Status::warn);
    EXPECT_THAT(check("ze-debug-init").found, HasSubstr("Iris"));
}

TEST_F(Rules, AMissingPluginNamesTheCommandThatBuildsIt) {
    facts_.gdb_oneapi.has_module = false;
    facts_.gdb_oneapi.module_fix = "sudo apt install clang-19";
    EXPECT_EQ(route(), Route::host);
    EXPECT_THAT(decision().explanation, HasSubstr("sudo apt install clang-19"));
}

TEST_F(Rules, OpenClProgramsStopOnTheHostAndCudaOnesOnTheDevice) {
    facts_.program = {.path = "/app", .opencl = true};
    EXPECT_EQ(route(), Route::host);
    facts_.program = {.path = "/app", .cuda = true};
    EXPECT_EQ(route(), std::nullopt);
    EXPECT_THAT(decision().explanation, HasSubstr("nvidia-smi"));
    facts_.system.has_nvidia_gpu = true;
    EXPECT_EQ(route(), Route::nvidia);
}

TEST_F(Rules, SyclOnAGpuWithoutSpirvMovesToTheCpu) {
    facts_.request.stop_on = StopChoice::host;
    facts_.opencl.arranged.devices[0].takes_spirv = false;
    EXPECT_EQ(route(), Route::cpu);
    EXPECT_THAT(decision().explanation, HasSubstr("takes no SPIR-V"));
}

TEST_F(Rules, ForbiddenTracingLeavesNoRoute) {
    facts_.system.ptrace_scope = 3;
    EXPECT_EQ(route(), std::nullopt);
}

} // namespace
} // namespace offload::preflight
