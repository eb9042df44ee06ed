// Runs the kernels of tests/programs in an engine, as the program `kernels` does through OpenCL.
#pragma once

#include "tests/support/markers.h"
#include "tests/unit/engine_bench.h"

namespace offload::engine {

std::shared_ptr<const Recipe> recipe_of_file(const std::string& file,
                                             const std::string& options = "");

/// What all the kernels of a file have done.
struct FileRun {
    std::vector<Finding> findings;       ///< As a report lists them, with repeats merged.
    std::map<std::string, Ints> results; ///< Each kernel's buffer `b`.
    uint64_t checked = 0;
};

struct FileOptions {
    bool faulty = false;
    bool optimised = true;
    bool has_debugger = false;
    /// Under ASan a waiting work-item's stack never repeats, so only the limit ends a deadlock.
    Settings settings{
        .checks = Checks::all, .jobs = 1, .deadlock_after = std::chrono::milliseconds(200)};
    bool numeric = false;
    std::string build_options;
};

/// Launches each kernel on 64 work-items in groups of 16. A kernel takes three buffers of 64 ints:
/// `a` holds its indices, `b` zeroes, and `fresh` was never written.
FileRun run_kernels(const std::string& file, const FileOptions& options);

/// Whether the finding is of the fault's kind and kernel, and names each of the fault's lines.
bool is_about(const Finding& finding, const test::Expected& fault);

} // namespace offload::engine
