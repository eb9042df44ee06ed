#include "server/engine/checks/group_check.h"

#include "server/engine/checks/running.h"

namespace offload::agent::checks {

namespace {

template <typename Number>
std::string listed(std::span<const Number> numbers, const char* separator) {
    Strings parts;
    for (const Number number : numbers) {
        parts.push_back(std::to_string(number));
    }
    return join(parts, separator);
}

} // namespace

void GroupCheck::start_group(const std::vector<uint32_t>& sub_groups) {
    running()->findings.end_group();
    running()->races.start_group(sub_groups);
    running()->areas.start_group();
}

void GroupCheck::meet(Scope scope, uint32_t sub_group, uint32_t fence) {
    running()->waits.note_barrier();
    if (scope == Scope::sub_group) {
        running()->races.sub_group_barrier(sub_group, fence);
    } else {
        running()->races.barrier(fence);
        running()->accesses.note_barrier();
    }
}

void GroupCheck::diverge(Scope scope, size_t present, size_t expected) {
    Findings& findings = running()->findings;
    findings.derail();
    findings.add(FindingKind::barrier_divergence, running_state().site, [&](Finding& finding) {
        const std::string group = scope == Scope::work_group ? "work-group" : "sub-group";
        finding.locations = {findings.here(running_state().site, "reached")};
        finding.message = "only " + std::to_string(present) + " of the " +
                          std::to_string(expected) + " work-items in the " + group + " of " +
                          Findings::who() +
                          " reached this line; the others had returned, or waited at another";
        finding.advice = "All of a " + group +
                         " must reach the same barrier or collective, equally often. Move "
                         "it out of the condition, and guard the work in its place.";
    });
}

void GroupCheck::finish_item() {
    running()->waits.note_progress();
}

void GroupCheck::leave_image(bool writes, std::span<const int32_t> position,
                             std::span<const int64_t> size) {
    Findings& findings = running()->findings;
    findings.add(FindingKind::out_of_bounds, running_state().site, [&](Finding& finding) {
        finding.locations = {findings.here(running_state().site, writes ? "write" : "read")};
        finding.message = Findings::who() + (writes ? " wrote" : " read") + " pixel (" +
                          listed(position, ",") + ") of an image of size " + listed(size, "x");
        finding.advice = writes ? "Guard the coordinates."
                                : "Guard the coordinates, or use a sampler that clamps them.";
    });
}

} // namespace offload::agent::checks
