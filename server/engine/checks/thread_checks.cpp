#include "server/engine/checks/thread_checks.h"

namespace offload::engine {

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

CheckSet::CheckSet(const Run& run, const void* const* arguments, const TrackedLaunch& tracked,
                   ParallelPart* part)
    : command(*tracked.command), races(tracked.memory.order, tracked.command, running_state(),
                                       command.kernel->uses_atomic_or_volatile_result,
                                       part != nullptr ? &part->epochs() : nullptr),
      areas(run, arguments, tracked, part), findings(run.context, command, areas),
      waits(areas, findings, run.context.settings.deadlock_after),
      images(run, arguments, tracked.bindings, findings, unwritten) {}

void ThreadChecks::begin(const Run& run, const void* const* arguments) {
    running_ = &checks_.emplace(run, arguments, tracked_, part_);
}

void ThreadChecks::start_group(const std::vector<uint32_t>& sub_groups) {
    if (part_ == nullptr) {
        progress_.start_group();
    } else {
        const WorkItemIds& ids = running_ids();
        part_->start_group(flatten(std::to_array(ids.group_id), std::to_array(ids.group_count)));
        // The threads share the counter, so each adds to it only now and then.
        if (constexpr uint64_t batch = 16; ++groups_started_ % batch == 0) {
            progress_.count_groups(batch);
        }
    }
    checks_->findings.end_group();
    checks_->races.start_group(sub_groups);
    checks_->areas.start_group();
    checks_->copies.start_group();
    checks_->shuffles.start_group(sub_groups);
}

void ThreadChecks::skip_group() {
    checks_->races.skip_group();
    progress_.start_group();
    has_skipped_groups_ = true;
}

void ThreadChecks::meet(Scope scope, uint32_t sub_group, uint32_t fence) {
    checks_->waits.note_barrier();
    checks_->shuffles.meet(scope, sub_group);
    if (scope == Scope::sub_group) {
        checks_->races.sub_group_barrier(sub_group, fence);
    } else {
        checks_->races.barrier(fence);
        checks_->accesses.note_barrier();
    }
}

void ThreadChecks::diverge(Scope scope, size_t present, size_t expected) {
    Findings& findings = checks_->findings;
    findings.mark_control_flow_broken();
    // Work-items that are out of step in their copies go on to wait at different lines.
    if (checks_->copies.give_up()) {
        return;
    }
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

void ThreadChecks::finish_item() {
    checks_->waits.note_progress();
}

void ThreadChecks::before_side_effect() {
    checks_->findings.abandon_if_parallel();
}

void ThreadChecks::fail_assertion(const std::string& where, const std::string& expression) {
    checks_->findings.end();
    checks_->findings.reporter().note("the cause: " + Findings::who() + " of kernel " +
                                          checks_->command.kernel->display_name + " at " + where +
                                          " failed the assertion `" + expression + "`.",
                                      NoteKind::cause);
}

void ThreadChecks::leave_image(bool writes, std::span<const int32_t> position,
                               std::span<const int64_t> size) {
    Findings& findings = checks_->findings;
    findings.add(FindingKind::out_of_bounds, running_state().site, [&](Finding& finding) {
        finding.locations = {findings.access_at(running_state().site, writes)};
        finding.message = Findings::who() + (writes ? " wrote" : " read") + " pixel (" +
                          listed(position, ",") + ") of an image of size " + listed(size, "x");
        finding.advice = writes ? "Guard the coordinates."
                                : "Guard the coordinates, or use a sampler that clamps them.";
    });
}

} // namespace offload::engine
