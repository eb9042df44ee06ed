#include "server/preflight/rules/rules.h"

namespace offload::preflight {

bool has_intel_gpu(const Facts& facts) {
    return !facts.system.cards.empty() || !facts.level_zero.devices.empty();
}

Checks run_checks(const Facts& facts) {
    Checks checks;
    for (const auto rule : {check_program, check_tools, check_intel_system, check_environment,
                            check_level_zero, check_vendor_debuggers}) {
        rule(facts, checks);
    }
    return checks;
}

} // namespace offload::preflight
