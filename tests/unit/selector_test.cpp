// The user's device selector, and the programs that preflight cannot take.
#include "client/environment.h"
#include "server/contracts/locations.h"
#include "server/preflight/facts/selector.h"

#include <gmock/gmock.h>

namespace offload::preflight {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A SYCL program that is checked on a machine with a CPU and two GPUs.
class Choices : public testing::Test {
protected:
    Choices() {
        facts_.request.purpose = Purpose::check;
        facts_.program = {.path = "/app", .sycl = true};
        facts_.opencl.arranged.devices = {{"Intel CPU", "Xeon", false, true},
                                          {"Intel Graphics", "Iris", true, true},
                                          {"Intel Graphics", "Arc", true, true}};
        facts_.opencl.arranged.takes_layers = true;
        facts_.llvm_spirv = "/tool";
    }

    Decision decide(const std::string& selector = "") {
        facts_.environment["ONEAPI_DEVICE_SELECTOR"] = selector;
        return choose_route(facts_, run_checks(facts_));
    }
    client::Setup setup(const std::string& selector) {
        const Decision decision = decide(selector);
        return client::setup_for(decision.route.value(), facts_, decision);
    }

    Facts facts_;
};

TEST_F(Choices, OnlyTheBackendIsSteered) {
    for (const auto& [given, opencl, level_zero] :
         {std::tuple{"", "opencl:*", "level_zero:gpu"},
          {"*:gpu", "opencl:gpu", "level_zero:gpu"},
          {"level_zero:*", "opencl:gpu", "level_zero:*"},
          {"level_zero:1", "opencl:2", "level_zero:1"},
          {"Level_Zero:0.*;opencl:cpu", "opencl:0,1.*", "level_zero:0.*"},
          {"level_zero:*;!level_zero:0", "opencl:2", "level_zero:*;!level_zero:0"},
          {"!opencl:*", "opencl:1,2", "level_zero:*"},
          {"!*:cpu", "opencl:*;!opencl:cpu", "level_zero:*;!level_zero:cpu"}}) {
        facts_.environment["ONEAPI_DEVICE_SELECTOR"] = given;
        EXPECT_EQ(DeviceSelector(facts_).through_opencl(), opencl) << given;
        EXPECT_EQ(DeviceSelector(facts_).through_level_zero(), level_zero) << given;
    }
}

TEST_F(Choices, TheRouteFollowsTheSelectedDevice) {
    EXPECT_EQ(decide("opencl:2").device.name, "Arc");
    EXPECT_EQ(decide("level_zero:0").device.name, "Iris");
    for (const char* selector : {"opencl:0", "*:cpu", "!*:gpu"}) {
        EXPECT_EQ(decide(selector).route, Route::cpu) << selector;
        facts_.program.selects_gpu = true;
        EXPECT_EQ(setup(selector).environment[variable::pose], "asked") << selector;
    }
    EXPECT_EQ(decide("opencl:7").route, std::nullopt);
    EXPECT_THAT(decide("opencl:7").explanation, HasSubstr("opencl:7 selects none"));
}

TEST_F(Choices, AChangeIsAnnounced) {
    EXPECT_THAT(setup("*:gpu").remarks, ElementsAre(HasSubstr("*:gpu becomes opencl:gpu")));
    EXPECT_THAT(setup("opencl:gpu").remarks, ElementsAre());
    EXPECT_THAT(setup("").remarks, ElementsAre());
}

TEST_F(Choices, AnUnknownOpenMpRuntimeIsRefused) {
    facts_.program = {.path = "/app", .openmp = true, .openmp_build = OpenMpBuild::llvm};
    for (const uint64_t version : {15, 23}) {
        facts_.program.llvm_version = version;
        EXPECT_EQ(decide().route, std::nullopt);
        EXPECT_THAT(decide().explanation, HasSubstr("LLVM " + std::to_string(version)));
    }
    facts_.program.llvm_version = 16;
    EXPECT_THAT(decide().explanation, HasSubstr("cannot be checked, since LLVM 16's"));
    facts_.program.llvm_version = 22;
    EXPECT_THAT(decide().explanation, HasSubstr("are analysed on LLVM's CPU device"));
}

TEST_F(Choices, AdaptiveCppIsNamedAsUnsupported) {
    facts_.program = {.path = "/app", .adaptive_cpp = true};
    EXPECT_THAT(decide().explanation, HasSubstr("AdaptiveCpp, which gdb-offload does not support"));
}

} // namespace
} // namespace offload::preflight
