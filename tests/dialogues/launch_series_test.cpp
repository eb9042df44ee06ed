// Checked launches keep their buffers mapped, and a program must not be able to tell.
#include "tests/support/checker.h"

namespace offload::test {
namespace {

class LaunchSeries : public Checker {
protected:
    /// Whatever is not given back in time is then lost.
    void separate_the_devices_memory() {
        environment_["OPENCL_LAYERS"] =
            built("libmap_copies.so").string() + ":" + built("libgpu_layer.so").string();
    }

    void expect_what_a_plain_run_sees() const {
        const Strings plain = execute({built("launch_series")}).lines_starting("seen:");
        ASSERT_THAT(plain, testing::Contains("seen: 0 wrong values on two threads"));
        const Report report = report_on({"launch_series"}, {"--kernel", "count*"});
        EXPECT_EQ(Transcript{report.output}.lines_starting("seen:"), plain);
        EXPECT_THAT(report.findings, IsEmpty());
        EXPECT_EQ(report.status, 0);
    }
};

TEST_F(LaunchSeries, MapsItsBufferOnce) {
    separate_the_devices_memory();
    const Report report = report_on({"launch_series", "many"});
    EXPECT_THAT(report.output, HasSubstr("seen: many: 100\n"));
    EXPECT_THAT(report.output, HasSubstr("maps: 1\n"));
}

TEST_F(LaunchSeries, IsRightOnADeviceWithItsOwnMemory) {
    separate_the_devices_memory();
    expect_what_a_plain_run_sees();
}

TEST_F(LaunchSeries, IsRightOnIntelsRuntime) {
    REQUIRE_SYCL();
    use_intel_runtime();
    expect_what_a_plain_run_sees();
}

} // namespace
} // namespace offload::test
