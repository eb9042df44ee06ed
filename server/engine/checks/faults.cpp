#include "server/engine/checks/faults.h"

#include "server/engine/checks/wording.h"

namespace offload::engine {

namespace {

/// Linux maps nothing below this.
constexpr uintptr_t null_page_end = 65536;

/// Starts the finding, and returns "work-item (5,0,0) wrote dst[5]".
std::string begin(Finding& finding, const Findings& findings, const Area& area,
                  const Attempt& attempt) {
    finding.locations.insert(finding.locations.begin(),
                             findings.access_at(attempt.site, attempt.writes));
    return Findings::who() + " " + verb(attempt.writes) + " " +
           findings.element(finding, area, static_cast<int64_t>(attempt.address - area.base),
                            attempt.site);
}

std::string advise_on_race(const Area& area, AccessKind kind, const Conflict& conflict,
                           Distance distance) {
    if (conflict.kind == AccessKind::atomic && kind == AccessKind::atomic) {
        return "An atomic whose scope is the work-group is not atomic for other groups. Give both "
               "the device's scope.";
    }
    switch (distance) {
    case Distance::other_group:
        return "They are in different work-groups, which no barrier orders. Use atomics, or split "
               "the kernel in two launches.";
    case Distance::barrier_without_fence:
        return std::string("The barrier between them does not fence this memory. Add ") +
               (area.is_local != 0 ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE") +
               " to its flags.";
    default:
        return "Put a barrier between the two, or make both atomic.";
    }
}

} // namespace

void report_out_of_bounds(Findings& findings, const Area& area, const Attempt& attempt) {
    findings.add(FindingKind::out_of_bounds, attempt.site, [&](Finding& finding) {
        const uint64_t unit = findings.unit_of(area, attempt.site);
        finding.message = begin(finding, findings, area, attempt);
        finding.message +=
            ", but " + (findings.has_identifier(area) ? finding.buffer->name : "it") + " holds ";
        finding.message +=
            unit > 1 && area.size % unit == 0
                ? count_of(area.size / unit, "element") + " (" + count_of(area.size, "byte") + ")"
                : count_of(area.size, "byte");
        if (area.holds(attempt.address, 1)) {
            finding.message += ", and the access ends at byte " +
                               std::to_string(attempt.address - area.base + attempt.size);
        }
        finding.advice = area.kind == Area::Kind::buffer
                             ? "Guard the index, or make the buffer larger. A global size that was "
                               "rounded up needs a guard."
                             : "Guard the index, or make the array larger.";
    });
}

void report_defect(Findings& findings, const Area& area, const Attempt& attempt) {
    const bool freed = area.defect == Area::Defect::freed;
    findings.add(freed ? FindingKind::use_after_free : FindingKind::wrong_device_pointer,
                 attempt.site, [&](Finding& finding) {
                     finding.message = begin(finding, findings, area, attempt);
                     if (freed) {
                         finding.message += area.buffer->is_allocation() ? " after it was freed"
                                                                         : " after it was released";
                         finding.advice = "Free it only after the last launch that uses it. A "
                                          "kernel argument does not keep it alive.";
                     } else if (area.defect == Area::Defect::foreign) {
                         finding.message += ", which belongs to another device or context";
                         finding.advice =
                             "Allocate it for the queue that runs the kernel, or copy it there.";
                     } else {
                         finding.message += ", which the launch was not told about";
                         finding.advice =
                             "Name it with clSetKernelExecInfo, or pass it as an argument.";
                     }
                 });
}

void report_access_mode(Findings& findings, const Area& area, const Attempt& attempt) {
    findings.add(FindingKind::access_mode, attempt.site, [&](Finding& finding) {
        Attempt forbidden = attempt;
        forbidden.writes = attempt.writes && area.writable == 0;
        finding.message = begin(finding, findings, area, forbidden);
        if (!area.buffer) {
            finding.message += ", which is constant";
            finding.advice = "Write to a copy of it.";
            return;
        }
        finding.message += std::string(", which was created ") +
                           (forbidden.writes ? "CL_MEM_READ_ONLY" : "CL_MEM_WRITE_ONLY");
        finding.advice =
            std::string(attempt.reads && attempt.writes ? "An atomic update both reads and writes. "
                                                        : "") +
            "Create it with CL_MEM_READ_WRITE.";
    });
}

void report_stray_pointer(Findings& findings, const Area& area, const Attempt& attempt,
                          bool mapped) {
    const bool null = area.kind == Area::Kind::null || attempt.address < null_page_end;
    const FindingKind stray =
        mapped ? FindingKind::host_pointer_on_device : FindingKind::out_of_bounds;
    findings.add(null ? FindingKind::null_dereference : stray, attempt.site, [&](Finding& finding) {
        finding.locations = {findings.access_at(attempt.site, attempt.writes)};
        finding.message = Findings::who() + " " + verb(attempt.writes) + " ";
        if (area.parameter >= 0) {
            findings.element(finding, area, 0, attempt.site);
            finding.buffer = BufferFacts{finding.buffer->name};
        }
        const std::string pointer = finding.buffer ? finding.buffer->name : "a pointer";
        if (null) {
            finding.message += "through " + pointer + ", which is null";
            finding.advice = "Test the pointer first, or pass a buffer.";
        } else if (mapped) {
            finding.message +=
                "the host's own memory at " + hexadecimal(attempt.address) + ", through " + pointer;
            finding.advice = "A GPU cannot reach it. Put the data in a buffer, or in SVM or USM.";
        } else {
            finding.message += "address " + hexadecimal(attempt.address) +
                               ", which is in no buffer, through " + pointer;
            finding.advice =
                "Check where the pointer comes from. A buffer's address holds for one launch only.";
        }
    });
}

void report_race(Findings& findings, const Order& order, const Command& launch, const Area& area,
                 const Attempt& attempt, AccessKind kind, const Conflict& conflict,
                 Distance distance) {
    const CommandPointer earlier =
        distance == Distance::other_command ? order.in_flight_at(conflict.stamp) : nullptr;
    const Command& other = earlier ? *earlier : launch;
    const FindingKind between_commands =
        other.is_mapping ? FindingKind::host_race : FindingKind::kernel_race;
    findings.add(
        earlier ? between_commands : FindingKind::data_race, attempt.site,
        [&](Finding& finding) {
            const Location theirs = location_of(other, conflict, findings.reporter());
            finding.locations = {theirs};
            Attempt at = attempt;
            at.address = area.base + (conflict.offset - area.storage_offset);
            finding.message = begin(finding, findings, area, at);
            const std::string did = verb(conflict.kind != AccessKind::read);
            if (other.is_mapping) {
                finding.message += " while the host had it mapped";
                finding.advice = "Unmap it before the launch.";
            } else if (earlier) {
                finding.message +=
                    ", which " + title_of(other) + " " + did + ", and no event orders the two";
                finding.locations.push_back(findings.reporter().locate(
                    launch.stack, "launch " + std::to_string(launch.number) + " enqueued"));
                finding.advice = "Make this launch wait for the other's event, put a barrier "
                                 "command between them, or use one in-order queue.";
            } else {
                finding.message += ", which " +
                                   (theirs.work_item ? "work-item " + format_id(*theirs.work_item)
                                                     : "another work-item") +
                                   " " + did + ", and nothing orders the two";
                finding.advice = advise_on_race(area, kind, conflict, distance);
            }
        },
        (earlier ? other.first_epoch : 0) + site_of(conflict.stamp));
}

} // namespace offload::engine
