#pragma once

#include "gdb-plugin/executor/state/agent.h"

#include <set>

namespace offload::plugin {

/// Keeps the source that gdb shows true to the kernels that run, or says that it is not.
class SourceFiles {
public:
    explicit SourceFiles(const Agent& agent);

    /// Makes gdb read again the files that have changed since an earlier build. Runs a command.
    void on_build(const CompileReply& compiled);

private:
    struct Version {
        int64_t time = 0;
        std::string hash;
    };

    void warn_if_edited_since_build();
    void warn_if_newer_than_program(const Manifest& manifest);
    void point_to_other_kernels_file(int breakpoint) const;

    const Agent& agent_;
    int64_t started_; ///< gdb cannot have an earlier version of a file that is older than this.
    std::map<std::string, Version> built_;
    std::set<std::string> warned_;
};

} // namespace offload::plugin
