#include "server/engine/patterns/thread_trace.h"

#include "server/engine/context/services.h"
#include "server/engine/executor/work_group.h"
#include "server/engine/patterns/launch_trace.h"

#include <cstring>

namespace offload::engine::patterns {

namespace {

/// A turn is numbered by the epoch plus its set of 32 work-items, and no group has this many sets.
constexpr uint64_t one_epoch = uint64_t{1} << 16;
constexpr uint64_t turns_between_clock_reads = 64;
/// Memory that is no buffer's is followed in windows of this size.
constexpr uint64_t window_bytes = uint64_t{1} << 24;

} // namespace

void ThreadTrace::begin(const Run& run, const void* const* arguments) {
    const Manifest& manifest = run.kernel.module->manifest();
    for (size_t index = 0; index < run.launch.arguments.size(); ++index) {
        add_argument(index, run.launch.arguments[index], arguments[index]);
    }
    const uint64_t* address = run.kernel.module->variables();
    for (const Variable& variable : manifest.variables) {
        const bool local = variable.space == Variable::Space::local;
        areas_.push_back({.begin = *address++,
                          .size = variable.size,
                          .name = variable.name.empty() ? "a local array" : variable.name,
                          .space = local ? MemorySpace::local : MemorySpace::constant,
                          .position = areas_.size()});
    }
    tables_.by_access.assign(manifest.accesses.size(), {});
    by_access_.resize(manifest.accesses.size());
    globals_ = &WorkGroup::running().globals();
    globals_->trace_state.tables = reinterpret_cast<uintptr_t>(tables_.by_access.data());
    running_ = this;
}

void ThreadTrace::start_group(const std::vector<uint32_t>& /*sub_groups*/) {
    tallying_ = std::shared_lock(whole_.tallies);
    globals_->trace_state.epoch += one_epoch;
    whole_.progress.count_groups(1);
    ++traced_groups_;
}

void ThreadTrace::skip_group() {
    whole_.progress.count_groups(1);
    ++skipped_groups_;
}

void ThreadTrace::meet(Scope scope, uint32_t /*sub_group*/, uint32_t /*fence*/) {
    globals_->trace_state.epoch += scope == Scope::work_group ? one_epoch : 0;
}

void ThreadTrace::end_group() {
    std::ranges::for_each(traces_, &Trace::flush);
    tallying_.unlock();
}

void ThreadTrace::make_room(uint32_t access) {
    TraceTable& table = tables_.by_access[access];
    if (by_access_[access] == nullptr) {
        start_trace(access);
    }
    const uint64_t turn = globals_->trace_state.epoch + (globals_->ids.local_index / trace_lanes);
    if (std::exchange(table.turn, turn) == turn) {
        by_access_[access]->drain_lane();
    } else {
        by_access_[access]->begin_turn();
    }
    if (++turns_ % turns_between_clock_reads == 0) {
        whole_.save_now_and_then(tallying_);
    }
}

void ThreadTrace::add_argument(size_t index, const Argument& argument, const void* value) {
    const Parameter& parameter = whole_.run.kernel.kernel->parameters[index];
    Area& area = areas_.emplace_back();
    area.position = index;
    if (parameter.kind == ParameterKind::buffer || parameter.kind == ParameterKind::local) {
        std::memcpy(&area.begin, value, sizeof area.begin);
        area.size = argument.size;
        area.name = parameter.name.empty() ? "argument " + std::to_string(index) : parameter.name;
        const MemorySpace shared = parameter.writable ? MemorySpace::global : MemorySpace::constant;
        area.space = parameter.kind == ParameterKind::local ? MemorySpace::local : shared;
    }
}

void ThreadTrace::start_trace(uint32_t index) {
    if (tables_.rows.size() == traces_.size()) {
        tables_.rows.emplace_back(trace_rows);
    }
    TraceTable& table = tables_.by_access[index];
    table.rows = reinterpret_cast<uintptr_t>(tables_.rows[traces_.size()].data());
    const TracedAccess& access = whole_.run.kernel.module->manifest().accesses[index];
    by_access_[index] = &traces_.emplace_back(
        access, table, globals_->ids,
        [this, &access](uint64_t address) -> const Area& { return area_at(address, access); });
}

MemoryExtent ThreadTrace::allocation_at(uint64_t address) const {
    for (const Block& block : whole_.run.launch.blocks) {
        if (block.address != 0 && address - block.address < block.size) {
            return {block.address, block.size};
        }
    }
    return whole_.run.context.find_allocation(address);
}

const Area& ThreadTrace::area_at(uint64_t address, const TracedAccess& access) {
    // Two arguments may be one buffer.
    if (access.parameter && areas_.at(*access.parameter).holds(address)) {
        return areas_[*access.parameter];
    }
    const auto known =
        std::ranges::find_if(areas_, [&](const Area& area) { return area.holds(address); });
    if (known != areas_.end()) {
        return *known;
    }
    if (const MemoryExtent whole = allocation_at(address); address - whole.address < whole.size) {
        return areas_.emplace_back(whole.address, whole.size,
                                   "an allocation of " + count_of(whole.size, "byte"));
    }
    // Windows are kept apart from the other areas, since a window may overlap a buffer.
    const bool is_private = WorkGroup::running().memory_kind(reinterpret_cast<void*>(address)) ==
                            MemoryKind::private_memory;
    const uint64_t window = address - (address % window_bytes);
    return windows_
        .try_emplace({window, is_private}, window, window_bytes, "other memory",
                     MemorySpace::global, is_private)
        .first->second;
}

} // namespace offload::engine::patterns

void offload::engine::gdb_offload_make_room(uint32_t access) noexcept {
    patterns::ThreadTrace::running().make_room(access);
}
