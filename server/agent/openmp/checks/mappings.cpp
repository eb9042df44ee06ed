#include "server/agent/openmp/checks/mappings.h"

#include "server/agent/openmp/checks/wording.h"
#include "server/agent/openmp/common/status.h"
#include "server/agent/session/debugger.h"
#include "server/agent/session/log.h"

#include <algorithm>

namespace offload::agent::openmp {

namespace {
constexpr size_t max_ended = 64;
}

Shared<Mappings>& mappings() {
    static auto& instance = lasting<Shared<Mappings>>();
    return instance;
}

MappingPointer Mappings::at(uintptr_t device_address) const {
    const auto after = present_.upper_bound(device_address);
    return after != present_.begin() && device_address < std::prev(after)->second->on_device().end
               ? std::prev(after)->second
               : nullptr;
}

void Mappings::show() {
    if (!debugger::attached()) {
        return;
    }
    records_.clear();
    for (const auto& [address, mapping] : present_) {
        if (mapping->origin != Mapping::Origin::temporary) {
            records_.push_back({mapping->clause.host, address, mapping->size(), mapping->title(),
                                describe_origin(*mapping), !mapping->clause.name.empty()});
        }
    }
    shown_to_gdb().mappings = reinterpret_cast<uintptr_t>(records_.data());
    shown_to_gdb().mapping_count = records_.size();
}

void Mappings::add(const MappingPointer& mapping) {
    present_[mapping->device_address] = mapping;
    show();
}

void Mappings::remove(uintptr_t device_address, const Directive* by) {
    const auto node = present_.extract(device_address);
    if (!node) {
        return;
    }
    if (auto suspected = suspected_.extract(device_address)) {
        report(std::move(suspected.mapped()), false);
    }
    Mapping& mapping = *ended_.emplace_back(node.mapped());
    mapping.ended = by != nullptr ? Location{by->place, mapping.title() + " unmapped"}
                                  : here(mapping.title() + " freed");
    mapping.find_host_changes();
    mapping.drop_device_copy();
    if (ended_.size() > max_ended) {
        // Prefer to forget a mapping that has no stale bytes left for the host to read.
        const auto idle =
            std::find_if(ended_.begin(), ended_.end() - 1, [](const MappingPointer& old) {
                return old->extent_of(doubt::on_host).size() == 0;
            });
        ended_.erase(
            idle - ended_.begin() < static_cast<ptrdiff_t>(max_ended / 2) ? idle : ended_.begin());
    }
    show();
}

void Mappings::transfer(Span span, bool to_device) {
    const MappingPointer mapping = at(span.begin);
    if (!mapping || !mapping->is_tracked()) {
        return;
    }
    const Span part{span.begin - mapping->device_address,
                    std::min(span.end, mapping->on_device().end) - mapping->device_address};
    mapping->synchronise(part, to_device);
    if (to_device) {
        suspected_.erase(mapping->device_address);
    }
    const Span host{mapping->clause.host + part.begin, mapping->clause.host + part.end};
    for (const MappingPointer& before : ended_) {
        if (mapping->clause.host == 0 || !before->on_host().overlaps(host)) {
            continue;
        }
        if (to_device) {
            mapping->inherit(before, part);
        } else {
            before->clear({0, before->size()}, doubt::on_host);
        }
    }
}

std::vector<MappingPointer> Mappings::reached_by(const Directive& region) const {
    std::vector<MappingPointer> reached;
    for (const auto& [address, mapping] : present_) {
        if (mapping->device == region.device) {
            reached.push_back(mapping);
        }
    }
    return reached;
}

void Mappings::begin_region(const Directive& region) {
    for (const MappingPointer& mapping : reached_by(region)) {
        mapping->find_host_changes();
    }
}

void Mappings::end_region(const Directive& region, bool checked, bool saw_reads) {
    for (const MappingPointer& mapping : reached_by(region)) {
        if (mapping->find_device_changes(checked)) {
            mapping->changed = {region.place, "changed", region.name};
        }
        // Under libgomp we cannot always see a region's reads. We then suspect a stale read if the
        // region was given bytes that the host had changed, and did not overwrite them.
        const bool given = mapping->is_shared() && !saw_reads &&
                           std::ranges::any_of(region.clauses, [&](const Clause& clause) {
                               return !clause.is_value &&
                                      mapping->on_host().overlaps({clause.host, clause.host + 1});
                           });
        if (const Span stale = given ? mapping->extent_of(doubt::host_newer) : Span{};
            stale.size() != 0) {
            suspected_.try_emplace(mapping->device_address,
                                   stale_in_shared_region(region, *mapping, stale.begin));
        }
    }
}

void Mappings::report_leaks() const {
    for (const auto& [address, finding] : suspected_) {
        report(finding, false);
    }
    for (const auto& [address, mapping] : present_) {
        if (mapping->origin == Mapping::Origin::directive ||
            mapping->origin == Mapping::Origin::allocation) {
            report(leak_of(*mapping), false);
        }
    }
}

} // namespace offload::agent::openmp
