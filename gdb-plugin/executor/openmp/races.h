#pragma once

#include "gdb-plugin/executor/reports/findings.h"

namespace offload::plugin {

/// Stops at the races that ThreadSanitizer reports in target regions.
class RegionRaces {
public:
    RegionRaces(Findings& findings, Path run_directory);
    void on_process_end();

private:
    bool on_report();

    Findings& findings_;
    Path run_directory_;
    std::optional<gdb::Hook> hook_;
    std::set<std::string> seen_;
};

} // namespace offload::plugin
