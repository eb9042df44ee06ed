#include "server/engine/checks/findings.h"

#include "server/engine/checks/parallel_run.h"
#include "server/engine/checks/wording.h"
#include "server/engine/executor/work_group.h"

namespace offload::engine {

namespace {
/// Findings are held back only for about this long, so that a launch that is killed still leaves
/// them.
constexpr auto max_hold = std::chrono::seconds(3);

Size3 item_at_fault() {
    return Findings::device_item ? *Findings::device_item : std::to_array(running_ids().global_id);
}
} // namespace

void Findings::abandon_if_parallel() const {
    if (ParallelPart* part = areas_.part()) {
        part->abandon();
    }
}

bool Findings::was_found_before_going_back(FindingKind kind, uint32_t site) {
    return WorkGroup::repeats((uint64_t{site} << 32) | static_cast<uint64_t>(kind));
}

bool Findings::is_selected(const Finding& finding) const {
    const std::vector<Place>& lines = launch_.manifest->selected_lines;
    return lines.empty() || std::ranges::any_of(finding.locations, [&](const Location& at) {
               return std::ranges::any_of(lines, [&](const Place& line) {
                   return line.line == at.place.line && line.file == at.place.file;
               });
           });
}

bool Findings::follows_from_fault(const Key& key, const Storage* origin) const {
    return control_flow_broken_ || (origin != nullptr && is_faulty(origin)) ||
           (copies_faulty_ && (std::get<2>(key) & with_copy) != 0);
}

void Findings::file(const Key& key, Finding finding, const Storage* origin) {
    finding.build_options = launch_.manifest->build_options;
    finding.host_stack = reporter().locate(launch_.stack, "").stack;
    const bool may_follow =
        finding.kind == FindingKind::data_race || finding.kind == FindingKind::uninitialized_read;
    const bool follows =
        may_follow && (site(std::get<1>(key)).in_library || follows_from_fault(key, origin));
    if (follows || !context_.settings.looks_for(finding.kind) || !is_selected(finding)) {
        tallies_[key] = &ignored_;
    } else if (may_follow && context_.debugger == nullptr) {
        held_since_ = held_.empty() ? std::chrono::steady_clock::now() : held_since_;
        tallies_[key] = &held_.emplace_back(key, std::move(finding), origin).finding.count;
    } else {
        tallies_[key] = &reporter().report(std::move(finding));
    }
}

void Findings::release(bool all) {
    held_.remove_if([&](Held& held) {
        if (!all && held.finding.kind != FindingKind::data_race) {
            return false;
        }
        const bool follows = follows_from_fault(held.key, held.origin);
        tallies_[held.key] = follows ? &ignored_ : &reporter().report(std::move(held.finding));
        return true;
    });
}

void Findings::end_group() {
    if (!held_.empty()) {
        release(std::chrono::steady_clock::now() - held_since_ > max_hold);
    }
}

void Findings::end() {
    release(true);
}

Location Findings::here(uint32_t number, std::string role) const {
    Location location{site(number).place, std::move(role), launch_.kernel->display_name,
                      item_at_fault()};
    if (location.place.file.empty()) {
        location.place.function = launch_.kernel->display_name;
    }
    return location;
}

Location Findings::access_at(uint32_t number, bool writes) const {
    Location location = here(number, writes ? "write" : "read");
    location.is_read = !writes;
    return location;
}

std::string Findings::who() {
    return "work-item " + format_id(item_at_fault());
}

std::vector<Location> Findings::life_of(const Area& area) const {
    std::string name = areas_.name_of(area);
    if (area.buffer && area.variable != nullptr) {
        return {{area.variable->place, name + " declared"}};
    }
    if (area.parameter >= 0 && has_identifier(area) && !launch_.kernel->name.starts_with("_ZTS")) {
        name += " (argument " + std::to_string(area.parameter) + ")";
    }
    if (area.buffer) {
        return engine::life_of(*area.buffer, name, reporter());
    }
    if (area.variable != nullptr && !area.variable->place.file.empty()) {
        return {{area.variable->place, name + " declared"}};
    }
    return area.parameter >= 0
               ? std::vector{reporter().locate(launch_.stack, name + " given to the launch")}
               : std::vector<Location>();
}

uint32_t Findings::unit_of(const Area& area, uint32_t number) const {
    uint32_t declared = area.variable != nullptr ? area.variable->element_bytes : 0;
    if (area.parameter >= 0) {
        declared = launch_.kernel->parameters[area.parameter].element_bytes;
    }
    return declared != 0 ? declared : site(number).element_bytes;
}

std::string Findings::element(Finding& finding, const Area& area, int64_t offset,
                              uint32_t number) const {
    std::string name = areas_.name_of(area);
    const int64_t unit = unit_of(area, number);
    finding.buffer = BufferFacts{name, area.size, offset};
    std::ranges::move(life_of(area), std::back_inserter(finding.locations));
    if (area.variable != nullptr && area.variable->element_bytes == 0 && offset == 0) {
        return name;
    }
    if (unit == 0) {
        return "byte " + std::to_string(offset) + " of " + name;
    }
    const int64_t index = *(finding.buffer->index = (offset / unit) - (offset % unit < 0 ? 1 : 0));
    return !has_identifier(area) ? "element " + std::to_string(index) + " of " + name
                                 : name + "[" + std::to_string(index) + "]";
}

} // namespace offload::engine
