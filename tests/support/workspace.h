#pragma once

#include "server/base/process.h"
#include "tests/support/markers.h"
#include "tests/support/reused_directory.h"

#include <gmock/gmock.h>

namespace offload::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// A test program or stand-in that the build made.
Path built(const std::string& name);
/// The line that carries "@marker", as a location for `break`.
std::string at(const std::string& file, const std::string& marker);

/// What a command printed on both streams, in order.
struct Transcript {
    std::string text;
    int status = 0;

    /// What each `print` and `finish` showed.
    [[nodiscard]] Strings values() const;
    /// "LINE in (X,Y,Z)" for each stop in a kernel.
    [[nodiscard]] Strings stops() const;
    [[nodiscard]] Strings lines_starting(const std::string& prefix) const;
    [[nodiscard]] size_t count(const std::string& part) const;
};

/// What `Transcript::stops` gives for a stop of work-item (x,y,0) on the marked line.
std::string stop(const std::string& file, const std::string& marker, int x, int y = 0);

/// A directory of the test's own, with a copy of the programs' sources, a cache and a TMPDIR.
/// The tests share the compiled kernels in their caches, since compiling is a quarter of their
/// time.
class Workspace : public testing::Test {
protected:
    Workspace();

    [[nodiscard]] Path path(const std::string& name = "") const {
        return work_.path() / "work" / name;
    }
    [[nodiscard]] Path cache() const { return root_.path() / "cache"; }
    [[nodiscard]] Path temporary() const { return root_.path() / "tmp"; }
    void write(const std::string& name, const std::string& contents) const;

    [[nodiscard]] Command command(const Strings& words) const;
    [[nodiscard]] Transcript execute(const Strings& words) const;
    [[nodiscard]] Transcript offload(const Strings& words) const;
    /// Runs gdb-offload in batch mode.
    [[nodiscard]] Transcript debug(const Strings& commands, const Strings& program,
                                   const Strings& options = {}) const;
    /// Runs the program alone and with every launch in the executor, and compares what it prints.
    void expect_same_results(const Strings& program) const;
    void use_intel_runtime();
    /// A test must call this first if it needs the compiler to run, or touches the cache's files.
    void start_without_cache() const;

    EnvironmentChanges environment_;
    /// Whether `debug` lets gdb read the debug info of the system's libraries, where that is
    /// installed. It nearly doubles a run's time, and matters only to stepping and backtraces.
    bool reads_system_debug_info_ = false;

private:
    TemporaryDirectory root_;
    ReusedDirectory work_;
};

/// The gdb under test: GDB_OFFLOAD_TEST_GDB, or else the one on PATH.
std::string gdb_under_test();
Strings batch_options(const Strings& commands, bool reads_system_debug_info = false);
bool has_sycl();

} // namespace offload::test

/// Without a SYCL toolchain, this skips the test. In CI it fails the test instead.
#define REQUIRE_SYCL()                                                                             \
    if (!offload::test::has_sycl()) {                                                              \
        ASSERT_FALSE(offload::environment_value("CI")) << "CI needs the SYCL toolchain";           \
        GTEST_SKIP() << "no SYCL toolchain; scripts/setup installs one";                           \
    }
