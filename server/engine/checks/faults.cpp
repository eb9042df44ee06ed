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

const char* fence_flag_for(const Area& area) {
    return area.is_local != 0 ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE";
}

bool involves_copy(const Command& launch, const Race& race) {
    return race.access.copier != 0 ||
           (race.distance != Distance::other_command && is_by_copy(launch, race.conflict.stamp));
}

std::string advise_on_race(const Command& launch, const Area& area, const Race& race) {
    if (race.conflict.kind == AccessKind::atomic && race.access.kind == AccessKind::atomic) {
        return "An atomic whose scope is the work-group is not atomic for other groups. Give both "
               "the device's scope.";
    }
    switch (race.distance) {
    case Distance::other_group:
        return "They are in different work-groups, which no barrier orders. Use atomics, or split "
               "the kernel in two launches.";
    case Distance::barrier_without_fence:
        return std::string("The barrier between them does not fence this memory. Add ") +
               fence_flag_for(area) + " to its flags.";
    default:
        return involves_copy(launch, race)
                   ? "Any work-item may do any part of an asynchronous copy. Put a barrier before "
                     "the copy, and wait for it before its memory is used again."
                   : "Put a barrier between the two, or make both atomic.";
    }
}

/// `earlier` is the command that made the earlier access, or null if `launch` made both.
void word_race(Finding& finding, const Findings& findings, const Command& launch,
               const Command* earlier, const Area& area, Attempt attempt, const Race& race) {
    const Command& other = earlier != nullptr ? *earlier : launch;
    const Location theirs = location_of(other, race.conflict, findings.reporter());
    finding.locations = {theirs};
    attempt.address = area.base + (race.conflict.offset - area.storage_offset);
    finding.message = (race.access.copier != 0 ? "in an asynchronous copy, " : "") +
                      begin(finding, findings, area, attempt);
    const std::string did = verb(race.conflict.kind != AccessKind::read);
    if (other.is_mapping) {
        finding.message += " while the host had it mapped";
        finding.advice = "Unmap it before the launch.";
    } else if (earlier != nullptr) {
        finding.message +=
            ", which " + title_of(other) + " " + did + ", and no event orders the two";
        finding.locations.push_back(findings.reporter().locate(
            launch.stack, "launch " + std::to_string(launch.number) + " enqueued"));
        finding.advice = "Make this launch wait for the other's event, put a barrier "
                         "command between them, or use one in-order queue.";
    } else {
        const char* unnamed =
            is_by_copy(launch, race.conflict.stamp) ? "an asynchronous copy" : "another work-item";
        finding.message +=
            ", which " +
            (theirs.work_item ? "work-item " + format_id(*theirs.work_item) : unnamed) + " " + did +
            ", and nothing orders the two";
        finding.advice = advise_on_race(launch, area, race);
    }
}

/// All races that one barrier lets happen are one finding, in this launch and in later ones. Its
/// two sides are those of the first race.
void report_unfenced_race(Findings& findings, const Command& launch, const Area& area,
                          const Attempt& attempt, const Race& race) {
    const uint32_t flag = area.is_local != 0 ? fence::local : fence::global;
    const auto word = [&](Finding& finding) {
        const auto [first, fresh] = findings.areas().memory().unfenced_races.try_emplace(
            {launch.kernel, race.barrier_site, flag}, finding);
        if (fresh) {
            word_race(first->second, findings, launch, nullptr, area, attempt, race);
            std::vector<Location>& lines = first->second.locations;
            lines.insert(lines.begin() + 2,
                         {findings.site(race.barrier_site).place,
                          std::string("the barrier without ") + fence_flag_for(area) + " is"});
        }
        finding = first->second;
    };
    findings.add(FindingKind::data_race, race.barrier_site, word, Findings::at_barrier | flag);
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

void report_overrun(Findings& findings, const Area& area, const InnerArray& array, int64_t index,
                    uint32_t site) {
    findings.add(FindingKind::out_of_bounds, site, [&](Finding& finding) {
        const std::string whole = findings.areas().name_of(area);
        const std::string number = std::to_string(index);
        const std::string part = array.is_row ? "row" : "member";
        finding.buffer = BufferFacts{whole, area.size};
        finding.locations = {findings.access_at(site, array.writes)};
        std::ranges::move(findings.life_of(area), std::back_inserter(finding.locations));
        finding.message = Findings::who() + " " + verb(array.writes) + " " +
                          (array.member.empty() ? "element " + number + " of a " + part
                                                : array.member + "[" + number + "]") +
                          " in " + whole + ", but that " + part + " holds " +
                          count_of(array.length, "element");
        finding.advice = "Guard the index, or make the " + part +
                         " longer. To walk over the whole on purpose, use a pointer to it.";
    });
}

void check_alignment(Findings& findings, const Area& area, const Attempt& attempt) {
    // A device aligns a buffer more strictly than the host may have, so the offset must be wrong
    // too. The address matters for a kernel that rounds its pointers up by itself.
    const uint64_t offset = attempt.address - area.base;
    const uint64_t excess = offset & (attempt.alignment - 1);
    if (excess == 0 || (attempt.address & (attempt.alignment - 1)) == 0 ||
        area.defect != Area::Defect::none || !area.holds(attempt.address, attempt.size)) {
        return;
    }
    findings.add(FindingKind::misaligned_access, attempt.site, [&](Finding& finding) {
        finding.locations = {findings.access_at(attempt.site, attempt.writes)};
        findings.element(finding, area, static_cast<int64_t>(offset), attempt.site);
        finding.message = Findings::who() + " " + verb(attempt.writes) + " at byte " +
                          std::to_string(offset) + " of " + finding.buffer->name +
                          ", through a type whose address must be a multiple of " +
                          std::to_string(attempt.alignment);
        finding.advice = "A GPU may fault, or round the address down. Use vloadn, vstoren or a "
                         "packed struct, or pad the data so that it is aligned.";
    });
}

void report_defect(Findings& findings, const Area& area, const Attempt& attempt) {
    if (area.defect == Area::Defect::ended) {
        return findings.add(FindingKind::use_after_free, attempt.site, [&](Finding& finding) {
            finding.message = begin(finding, findings, area, attempt) + ", a variable of " +
                              area.variable->place.function + ", after that function had returned";
            finding.advice = "Declare it in the caller and pass a pointer, or return it by value.";
        });
    }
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
                 const Attempt& attempt, const Race& race) {
    const Stamp stamp = race.conflict.stamp;
    if (race.distance == Distance::barrier_without_fence &&
        findings.site(race.barrier_site).place.line != 0 &&
        !findings.site(attempt.site).in_library) {
        return report_unfenced_race(findings, launch, area, attempt, race);
    }
    const CommandPointer earlier =
        race.distance == Distance::other_command ? order.in_flight_at(stamp) : nullptr;
    const FindingKind between_commands =
        earlier && earlier->is_mapping ? FindingKind::host_race : FindingKind::kernel_race;
    const uint64_t within_launch = involves_copy(launch, race) ? Findings::with_copy : 0;
    findings.add(
        earlier ? between_commands : FindingKind::data_race, attempt.site,
        [&](Finding& finding) {
            word_race(finding, findings, launch, earlier.get(), area, attempt, race);
        },
        (earlier ? earlier->first_epoch : within_launch) + site_of(stamp));
}

} // namespace offload::engine
