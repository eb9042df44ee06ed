#include "client/results/baseline.h"

#include "server/contracts/locations.h"

#include <algorithm>

namespace offload::client {

namespace {

/// Text that was in a saved copy may since have got another kernel's name, or the user's own file.
Finding without_files(Finding finding) {
    for (Location& at : finding.locations) {
        at.place.file = at.kernel.empty() ? at.place.file : "*";
    }
    return finding;
}

/// A line's text was unknown if a #line named a missing file. A crowded line has since been split.
Finding without_sources(Finding finding) {
    for (Location& at : finding.locations) {
        at.context = at.kernel.empty() ? at.context : Strings();
    }
    return finding;
}

/// What is now placed in a script was placed in the library that the script called.
Finding without_scripts(Finding finding) {
    for (Location& at : finding.locations) {
        if (!at.callee.empty()) {
            at = {.place = {.function = at.callee}, .kernel = at.kernel};
        }
    }
    return finding;
}

} // namespace

void add_to_baseline(std::set<std::string>& baseline, const Finding& finding) {
    baseline.insert(finding.fingerprint());
    for (const Location& at : finding.locations) {
        if (!is_saved_source(at.place.file)) {
            continue;
        }
        baseline.insert(without_files(finding).fingerprint());
        // Only the releases that kept no stack left crowded lines whole.
        const std::string source = at.source();
        if (finding.host_stack.empty() && std::ranges::count(source, ';') > 1 &&
            !source.starts_with("for")) {
            baseline.insert(without_sources(without_files(finding)).fingerprint());
        }
    }
}

bool is_in_baseline(const std::set<std::string>& baseline, const Finding& finding) {
    if (baseline.empty()) {
        return false;
    }
    for (const Finding& form : {finding, without_scripts(finding)}) {
        for (const Finding& placed : {form, without_files(form)}) {
            if (baseline.contains(placed.fingerprint()) ||
                baseline.contains(without_sources(placed).fingerprint())) {
                return true;
            }
        }
    }
    return false;
}

} // namespace offload::client
