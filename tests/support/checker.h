#pragma once

#include "tests/support/markers.h"
#include "tests/support/workspace.h"

#include <set>

namespace offload::test {

/// The parts of a finding that tests compare.
struct Found {
    std::string kind;
    std::string kernel;
    std::string message;
    uint64_t count = 0;
    Strings places; ///< Source locations, in the form "k.cl:12".
};

struct Report {
    int status = 0;
    std::string output;
    uint64_t checked = 0;
    uint64_t skipped = 0;
    std::vector<Found> findings;
};

/// A workspace with the checker's programs in it.
class Checker : public Workspace {
protected:
    Checker();

    /// Runs `gdb-offload check` on a test program.
    [[nodiscard]] Transcript check(const Strings& program, const Strings& options = {}) const;
    [[nodiscard]] Report report_on(const Strings& program, Strings options = {}) const;

    std::string command_ = "check"; ///< `compare` takes the same options.
};

/// The command that runs the named kernels of a file. With no names, it runs them all.
Strings kernels(const std::string& file, bool faulty, const Strings& names = {});

} // namespace offload::test
