#include "client/reports/json.h"

#include "client/reports/reports.h"

namespace offload::client {

namespace {

/// The stored form of the findings, without the field that only gdb-offload itself needs.
Json public_form(const std::vector<Finding>& findings) {
    Json list = findings;
    for (Json& finding : list) {
        for (Json& location : finding.at("locations")) {
            location.erase("is_creation");
            location.erase("is_read");
        }
    }
    return list;
}

} // namespace

Json json_summary(const Results& results) {
    Json skipped = Json::array();
    for (const Skipped& entry : results.skipped_kernels) {
        skipped.push_back(
            {{"kernel", entry.kernel}, {"reason", entry.reason}, {"count", entry.count}});
    }
    return {{"schema", 1},
            {"command", results.record.command},
            {"launches",
             {{"checked", results.checked},
              {"skipped", results.skipped},
              {"unselected", results.unselected},
              {"paused", results.paused},
              {"sampled", results.sampled}}},
            {"sampled", results.sampled > 0},
            {"not_checked", skipped},
            {"notes", results.notes},
            {"complete", results.is_complete()},
            {"program", results.ending ? results.ending->description : "was cut short"},
            {"exit_status", results.exit_status()}};
}

std::string json_report(const Results& results) {
    Json report = json_summary(results);
    report.update({{"checks", name_of(results.record.checks)},
                   {"findings", public_form(results.findings)},
                   {"known", public_form(results.known)},
                   {"suppressed", public_form(results.suppressed)}});
    if (results.record.checks == Checks::bounds || results.on_device + results.in_executor > 0) {
        report["launches"].update(
            {{"on_device", results.on_device}, {"in_executor", results.in_executor}});
        Json& list = report["in_executor"] = Json::array();
        for (const Placement& entry : results.executor_kernels) {
            list.push_back(
                {{"kernel", entry.kernel}, {"reason", entry.reason}, {"count", entry.count}});
        }
    }
    if (results.record.numeric) {
        report["numeric"] = true;
    }
    return json_text(report, 2);
}

} // namespace offload::client
