#include "server/agent/openmp/checks/wording.h"

#include "server/agent/openmp/common/status.h"
#include "server/agent/session/choice.h"
#include "server/agent/session/host_lines.h"

namespace offload::agent::openmp {

namespace {

using Origin = Mapping::Origin;

std::string clause_text(const std::string& type, const Mapping& mapping) {
    return "map(" + type + ": " + (mapping.clause.name.empty() ? "..." : mapping.clause.name) + ")";
}

std::string update_for(const std::string& direction, const Mapping& mapping) {
    return "`target update " + direction + "(" +
           (mapping.clause.name.empty() ? "..." : mapping.clause.name) + ")`";
}

void add_history(Finding& finding, const Mapping& mapping, int64_t offset) {
    finding.buffer = BufferFacts{without_section(mapping.title()), mapping.size(), offset};
    if (mapping.origin != Origin::declared) {
        finding.locations.push_back(mapping.mapped);
    }
    if (mapping.ended && mapping.ended->place.line != mapping.mapped.place.line) {
        finding.locations.push_back(*mapping.ended);
    }
}

Finding in_region(const Use& use, FindingKind kind, const std::string& what, std::string advice) {
    const ThreadPosition position = own_position();
    Location at = here(use.writes ? "write" : "read");
    at.is_read = !use.writes;
    at.kernel = use.region.name;
    at.work_item = {position.thread, position.team, 0};
    at.callers.clear();
    if (!region_name(at.place.function).empty()) {
        at.place.function = use.region.name;
    }
    return {.kind = kind,
            .message = "thread " + std::to_string(position.thread) + " of team " +
                       std::to_string(position.team) + (use.writes ? " wrote " : " read ") + what,
            .advice = std::move(advice),
            .kernel = use.region.name,
            .launch = use.region.number,
            .locations = {at},
            .annotation = current_annotation()};
}

Finding about_mapping(const Use& use, const Mapping& mapping, FindingKind kind,
                      const std::string& what, std::string advice) {
    Finding finding = in_region(use, kind, what, std::move(advice));
    add_history(finding, mapping, static_cast<int64_t>(use.bytes.begin - mapping.device_address));
    return finding;
}

std::string how_to_copy_back(const Mapping& mapping) {
    if (!mapping.ended) {
        return "Add " + update_for("from", mapping) + " before this read.";
    }
    const bool one_directive = mapping.ended->place.line == mapping.mapped.place.line;
    return "Use " + clause_text(one_directive && mapping.clause.to ? "tofrom" : "from", mapping) +
           " at " + describe(mapping.ended->place) + ".";
}

} // namespace

std::string byte_of(const Mapping& mapping, uint64_t offset) {
    return offset < sizeof(uint64_t) && mapping.size() <= sizeof(uint64_t)
               ? mapping.title()
               : "byte " + std::to_string(offset) + " of " + mapping.title();
}

Location here(std::string role) {
    return host_location(HostStack::capture(), std::move(role));
}

std::string describe_origin(const Mapping& mapping) {
    const std::string device = mapping.device == no_device
                                   ? "shared with the host"
                                   : "device " + std::to_string(mapping.device);
    if (mapping.origin == Origin::declared) {
        return device + ", declare target";
    }
    return device + ", " +
           (mapping.origin == Origin::allocation ? "allocated"
                                                 : "map(" + mapping.clause.type() + ")") +
           " at " + describe(mapping.mapped.place);
}

Finding beyond_section(const Use& use, const Mapping& mapping) {
    const auto offset = static_cast<int64_t>(use.bytes.begin - mapping.device_address);
    const bool allocated = mapping.origin == Origin::allocation;
    return about_mapping(
        use, mapping, FindingKind::out_of_bounds,
        count_of(use.bytes.size(), "byte") + " at byte " + std::to_string(offset) + " of " +
            mapping.title() +
            (allocated
                 ? ""
                 : ", but only " + count_of(mapping.size(), "byte is", "bytes are") + " mapped"),
        allocated ? "Guard the index, or allocate more."
                  : "Widen the section in " + clause_text(mapping.clause.type(), mapping) + " at " +
                        describe(mapping.mapped.place) +
                        ", or guard the index. A section is [first:length].");
}

Finding on_other_device(const Use& use, const Mapping& mapping) {
    return about_mapping(
        use, mapping, FindingKind::wrong_device_pointer,
        mapping.title() + " on device " + std::to_string(use.region.device) +
            ", but it is on device " + std::to_string(mapping.device),
        "Give the region the same device() clause, or copy it with omp_target_memcpy.");
}

Finding after_unmapping(const Use& use, const Mapping& mapping) {
    return about_mapping(use, mapping, FindingKind::use_after_free,
                         mapping.title() + " after the device's copy was released",
                         "Release it after the last region that uses it.");
}

Finding doubtful_read(const Use& use, const Mapping& mapping, uint8_t doubts) {
    const std::string what = byte_of(mapping, use.bytes.begin - mapping.device_address);
    if ((doubts & doubt::unwritten) != 0) {
        return about_mapping(
            use, mapping, FindingKind::uninitialized_read,
            what + ", which was never written on the device",
            mapping.origin == Origin::allocation
                ? "Write it in a region first, or fill it with omp_target_memcpy."
                : "Use " + clause_text(mapping.clause.from ? "tofrom" : "to", mapping) + " at " +
                      describe(mapping.mapped.place) + ", or write it on the device first.");
    }
    if ((doubts & doubt::host_newer) != 0 || !mapping.predecessor) {
        return about_mapping(use, mapping, FindingKind::stale_mapping,
                             what + ", which the host changed after it was mapped",
                             "Add " + update_for("to", mapping) + " before the region, or use " +
                                 clause_text("always, to", mapping) + " at " +
                                 describe(use.region.place) + ".");
    }
    const Mapping& before = *mapping.predecessor;
    Finding finding = in_region(use, FindingKind::stale_mapping,
                                what + ", whose change by region " + before.changed.kernel +
                                    " was never copied back",
                                how_to_copy_back(before));
    finding.locations.push_back(before.changed);
    add_history(finding, before, static_cast<int64_t>(use.bytes.begin - mapping.device_address));
    return finding;
}

Finding unmapped_pointer(const Use& use, const std::string& pointer, const Mapping* holder) {
    const std::string name = without_section(pointer);
    std::string what = name.empty() ? "" : " through " + name;
    std::string section = (name.empty() ? "POINTER" : name) + "[0:LENGTH]";
    if (holder != nullptr) {
        what = " through a pointer in " + holder->title();
        section = without_section(holder->title()) + ".MEMBER[0:LENGTH]";
    }
    Finding finding =
        in_region(use, FindingKind::host_pointer_on_device,
                  "the host's memory" + what + ", which is not mapped",
                  "Add map(" + std::string(use.writes ? "tofrom" : "to") + ": " + section +
                      ") at " + describe(use.region.place) + ". A GPU cannot reach that memory.");
    finding.locations.push_back({use.region.place, "region"});
    if (!name.empty()) {
        finding.buffer = BufferFacts{name};
    }
    return finding;
}

Finding null_pointer(const Use& use) {
    return in_region(use, FindingKind::null_dereference, "through a null pointer",
                     "Allocate and map what it should point to.");
}

Finding stale_in_shared_region(const Directive& region, const Mapping& mapping, uint64_t offset) {
    Finding finding{.kind = FindingKind::stale_mapping,
                    .message =
                        "the region was given " + mapping.title() +
                        ", but the host changed it after it was mapped and never sent the change",
                    .advice = "Add " + update_for("to", mapping) +
                              " before the region. A device would have the old values.",
                    .kernel = region.name,
                    .launch = region.number,
                    .locations = {{region.place, "region", region.name}}};
    add_history(finding, mapping, static_cast<int64_t>(offset));
    return finding;
}

Finding stale_read_in_shared_region(const Use& use, const Mapping& mapping) {
    Finding finding = doubtful_read(use, mapping, doubt::host_newer);
    // The directive comes first, so this is the same finding whether or not the read was seen.
    finding.locations.insert(finding.locations.begin(),
                             {use.region.place, "region", use.region.name});
    return finding;
}

Finding doubtful_host_read(const HostStack& stack, const Mapping& mapping, uint64_t offset,
                           uint8_t doubts) {
    Finding finding{.kind = FindingKind::stale_mapping,
                    .locations = {host_location(stack, "read")}};
    const std::string what = "the host read " + byte_of(mapping, offset);
    if ((doubts & doubt::device_newer) != 0) {
        finding.message = what + ", which region " + mapping.changed.kernel +
                          " changed on the device, and which was never copied back";
        finding.advice = how_to_copy_back(mapping);
        finding.locations.push_back(mapping.changed);
    } else {
        finding.kind = FindingKind::uninitialized_read;
        finding.message = what + ", which was copied from the device but never written there";
        finding.advice = "Use " + clause_text("tofrom", mapping) + " at " +
                         describe(mapping.mapped.place) + ", or write all of it in the region.";
    }
    add_history(finding, mapping, static_cast<int64_t>(offset));
    return finding;
}

Finding leak_of(const Mapping& mapping) {
    const bool allocated = mapping.origin == Origin::allocation;
    return {.kind = FindingKind::leak,
            .message = mapping.title() + " was never " + (allocated ? "freed" : "unmapped"),
            .advice = allocated ? "Call omp_target_free when it is no longer needed."
                                : "Add `target exit data " + clause_text("release", mapping) +
                                      "`, once for each `target enter data`.",
            .locations = {mapping.mapped},
            .buffer = BufferFacts{without_section(mapping.title()), mapping.size()}};
}

} // namespace offload::agent::openmp
