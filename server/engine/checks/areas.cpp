#include "server/engine/checks/areas.h"

#include "server/engine/checks/parallel_run.h"
#include "server/engine/executor/work_group.h"

#include <cstring>

namespace offload::engine {

Areas::Areas(const Run& run, const void* const* arguments, const TrackedLaunch& tracked,
             ParallelPart* part)
    : memory_(tracked.memory),
      checks_races_(run.context.settings.looks_for(FindingKind::data_race)),
      command_(tracked.command), bindings_(tracked.bindings), part_(part),
      latest_(command_->manifest->variables.size()) {
    null_.kind = Area::Kind::null;
    trusted_.kind = Area::Kind::trusted;
    const std::vector<Parameter>& parameters = command_->kernel->parameters;
    bindings_.buffers.resize(parameters.size());
    std::vector<uintptr_t> addresses(parameters.size());
    for (size_t index = 0; index < parameters.size(); ++index) {
        if (parameters[index].kind == ParameterKind::buffer ||
            parameters[index].kind == ParameterKind::local) {
            std::memcpy(&addresses[index], arguments[index], sizeof(uintptr_t));
            bindings_.declared.push_back(addresses[index]);
        }
    }
    for (size_t index = 0; index < parameters.size(); ++index) {
        Area& area = bind(parameters[index], bindings_.buffers[index], addresses[index],
                          run.launch.arguments[index].size);
        area.parameter =
            area.parameter < 0 && &area != &trusted_ ? static_cast<int>(index) : area.parameter;
        if (const auto variable = parameters[index].variable) {
            area.variable = &command_->manifest->program_variables[*variable].declared;
        }
        arguments_.push_back(&area);
    }
}

Area& Areas::bind(const Parameter& parameter, const BufferPointer& buffer, uintptr_t address,
                  uint64_t local_bytes) {
    if (parameter.kind == ParameterKind::local) {
        return add_own(Area::Kind::local, address, local_bytes);
    }
    if (parameter.kind != ParameterKind::buffer) {
        return trusted_;
    }
    if (buffer) {
        return add_buffer(buffer, address);
    }
    Area& found = find(address);
    // A null or unknown pointer gets an area of its own, so that a finding can name the parameter.
    return found.kind == Area::Kind::buffer ? found
                                            : areas_.emplace_back(address == 0 ? null_ : unknown_);
}

void Areas::attach(Area& area, Stamp settled) const {
    Storage& storage = *area.storage;
    area.shadow = reinterpret_cast<uintptr_t>(storage.shadow.codes() + area.storage_offset);
    area.settled = settled;
    if (checks_races_ && area.kind != Area::Kind::constant) {
        area.writes =
            reinterpret_cast<uintptr_t>(storage.history().writes() + (area.storage_offset / 4));
        area.reads =
            reinterpret_cast<uintptr_t>(storage.history().reads() + (area.storage_offset / 4));
    }
}

Area& Areas::add_buffer(const BufferPointer& buffer, uintptr_t base) {
    Area& area = *shared_.emplace_back(&areas_.emplace_back());
    area.kind = Area::Kind::buffer;
    area.base = base;
    area.size = buffer->size;
    area.buffer = buffer;
    const bool declared =
        (bindings_.reaches_any_device_memory && buffer->kind == Buffer::Kind::device) ||
        std::ranges::any_of(bindings_.declared, [&](uintptr_t at) { return area.holds(at, 0); });
    if (buffer->freed) {
        area.defect = Area::Defect::freed;
    } else if (buffer->context != bindings_.context ||
               (buffer->device != nullptr && buffer->device != bindings_.device)) {
        area.defect = Area::Defect::foreign;
    } else if (!bindings_.shares_host_memory && !declared && buffer->kind != Buffer::Kind::shared) {
        area.defect = Area::Defect::undeclared;
    }
    if (area.defect != Area::Defect::none) {
        return area;
    }
    if (bindings_.before_use) {
        bindings_.before_use(buffer, base);
    }
    area.storage = buffer->storage;
    area.storage_offset = buffer->offset;
    area.readable = buffer->readable ? area.size : 0;
    area.writable = buffer->writable ? area.size : 0;
    const auto [entry, fresh] = limits_.try_emplace(area.storage.get());
    if (part_ != nullptr) {
        entry->second = part_->open(area, checks_races_);
    } else if (fresh) {
        entry->second = area.storage->open_for(memory_.order, command_, checks_races_);
    }
    area.complete_before = entry->second.complete_before;
    attach(area, entry->second.settled);
    return area;
}

Area& Areas::add_own(Area::Kind kind, uintptr_t base, uint64_t size) {
    Area& area = *shared_.emplace_back(&areas_.emplace_back());
    const bool local = kind == Area::Kind::local;
    area.kind = kind;
    area.base = base;
    area.size = area.readable = size;
    area.writable = local ? size : 0;
    area.is_local = local ? 1 : 0;
    area.storage = std::make_shared<Storage>(size, !local);
    attach(area, 0);
    if (local) {
        locals_.push_back(&area);
    }
    return area;
}

Area& Areas::variable(uintptr_t address, uint8_t* twin, uint32_t index) {
    Area*& latest = latest_[index];
    if (latest == nullptr || latest->base != address) {
        const Variable& variable = command_->manifest->variables[index];
        if (twin == nullptr) {
            latest = &add_own(variable.space == Variable::Space::local ? Area::Kind::local
                                                                       : Area::Kind::constant,
                              address, variable.size);
        } else {
            Area*& known = privates_[{address, index}];
            latest = known = known != nullptr ? known : &areas_.emplace_back();
            latest->kind = Area::Kind::private_memory;
            latest->base = address;
            latest->size = latest->readable = latest->writable = variable.size;
            largest_private_ = std::max(largest_private_, variable.size);
        }
        latest->variable = &variable;
    }
    if (twin != nullptr) {
        latest->shadow = reinterpret_cast<uintptr_t>(twin);
        latest->declared_at = ++declarations_;
    }
    return *latest;
}

Area& Areas::begin_life(uintptr_t address, uint8_t* twin, uint32_t index) {
    Area& area = variable(address, twin, index);
    area.readable = area.writable = 0;
    area.defect = Area::Defect::none;
    return area;
}

Area* Areas::find_shared(uintptr_t address) {
    // The largest area wins, since a pointer into a sub-buffer may be a pointer into its parent.
    Area* best = nullptr;
    const auto rank = [&](const Area* area) {
        return std::pair(area->holds(address, 1), area->size);
    };
    for (Area* area : shared_) {
        if (area->holds(address, 0) && (best == nullptr || rank(area) > rank(best))) {
            best = area;
        }
    }
    if (best != nullptr) {
        return best;
    }
    const BufferPointer allocation = memory_.allocation_at(address);
    return allocation ? &add_buffer(allocation, allocation->address) : nullptr;
}

/// Functions that have returned leave their variables' areas behind. Of those at one address, the
/// live one is the one that was declared last.
Area* Areas::find_private(uintptr_t address) {
    Area* best = nullptr;
    for (auto at = privates_.lower_bound({address - largest_private_, 0});
         at != privates_.end() && at->first.first <= address; ++at) {
        if (at->second->holds(address, 1) &&
            (best == nullptr || at->second->declared_at > best->declared_at)) {
            best = at->second;
        }
    }
    return best;
}

Area& Areas::find(uintptr_t address) {
    if (address == 0) {
        return null_;
    }
    Area* found =
        WorkGroup::running().is_private(address) ? find_private(address) : find_shared(address);
    return found != nullptr ? *found : unknown_;
}

void Areas::remember(uintptr_t slot, uintptr_t pointer, Area& area) {
    // Outside private memory, a pointer is recorded only if its address would lead to the wrong
    // area.
    if (WorkGroup::running().is_private(slot) || &find(pointer) != &area) {
        stored_pointers_[slot] = {pointer, &area};
    } else {
        stored_pointers_.erase(slot);
    }
}

Area& Areas::recall(uintptr_t slot, uintptr_t pointer) {
    const auto found = stored_pointers_.find(slot);
    return found != stored_pointers_.end() && found->second.pointer == pointer ? *found->second.area
                                                                               : find(pointer);
}

void Areas::copy_stored_pointers(uintptr_t to, uintptr_t from, uint64_t size) {
    for (uint64_t offset = -from % sizeof(void*);
         !stored_pointers_.empty() && offset + sizeof(void*) <= size; offset += sizeof(void*)) {
        if (const auto found = stored_pointers_.find(from + offset);
            found != stored_pointers_.end()) {
            const StoredPointer stored = found->second;
            stored_pointers_[to + offset] = stored;
        } else {
            stored_pointers_.erase(to + offset);
        }
    }
}

void Areas::start_group() {
    for (Area* area : locals_) {
        area->storage->shadow.set({0, area->size}, shadow::unwritten);
    }
}

std::set<BufferPointer> Areas::buffers() const {
    std::set<BufferPointer> found;
    for (const Area* area : shared_) {
        if (area->buffer && area->storage) {
            found.insert(area->buffer);
        }
    }
    return found;
}

std::string Areas::identifier_of(const Area& area) const {
    if (area.parameter >= 0) {
        return command_->kernel->parameters[area.parameter].name;
    }
    return area.variable != nullptr && area.variable->is_identifier ? area.variable->name : "";
}

std::string Areas::name_of(const Area& area) const {
    if (std::string identifier = identifier_of(area); !identifier.empty()) {
        return identifier;
    }
    if (area.parameter >= 0) {
        return "argument " + std::to_string(area.parameter);
    }
    if (area.variable != nullptr && !area.variable->name.empty()) {
        return area.variable->name;
    }
    switch (area.kind) {
    case Area::Kind::buffer:
        return area.buffer->noun();
    case Area::Kind::local:
        return "a local array";
    case Area::Kind::constant:
        return "a constant";
    case Area::Kind::private_memory:
        return "a private variable";
    default:
        return "a pointer";
    }
}

} // namespace offload::engine
