#include "client/reports/json.h"

#include "client/reports/reports.h"

namespace offload::client {

using Json = nlohmann::json;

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
                   {"findings", results.findings},
                   {"known", results.known},
                   {"suppressed", results.suppressed}});
    return json_text(report, 2);
}

} // namespace offload::client
