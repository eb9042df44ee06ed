#include "server/engine/patterns/launch_trace.h"

#include "server/agent/session/choice.h"
#include "server/agent/session/debugger.h"
#include "server/agent/session/log.h"
#include "server/base/shared.h"
#include "server/engine/executor/executor.h"
#include "server/engine/executor/progress.h"
#include "server/engine/patterns/ledger.h"
#include "server/engine/patterns/trace.h"

#include <cstring>

/// Traced code reads this.
extern "C" {
[[gnu::visibility("default")]] TraceState gdb_offload_trace;
}

namespace offload::agent::patterns {

namespace {

using Clock = std::chrono::steady_clock;

/// More than any work-group has sets of lanes.
constexpr uint64_t one_epoch = uint64_t{1} << 16;
/// A run that is stopped or killed loses no more than this.
constexpr std::chrono::milliseconds between_checkpoints(50);
constexpr uint64_t turns_between_clock_reads = 16;
/// Memory that is no buffer's is followed in windows of this size.
constexpr uint64_t window_bytes = uint64_t{1} << 24;

/// Kept from launch to launch. One launch runs at a time.
struct Memory {
    std::vector<TraceTable> tables;
    std::vector<Pages<Row>> rows;
};

class LaunchTrace;
LaunchTrace* running = nullptr;

class LaunchTrace final : public Observer {
public:
    explicit LaunchTrace(MemoryExtent (*find_allocation)(uint64_t))
        : find_allocation_(find_allocation) {}

    void begin(const Launch& launch, const void* const* arguments) override {
        kernel_ = launch.kernel->kernel;
        manifest_ = &launch.kernel->program->compiled().manifest;
        for (size_t index = 0; index < kernel_->parameters.size(); ++index) {
            add_argument(index, launch.arguments[index], arguments[index]);
        }
        const uint64_t* address = launch.kernel->program->variables();
        for (const Variable& variable : manifest_->variables) {
            const bool local = variable.space == Variable::Space::local;
            areas_.push_back({*address++, variable.size,
                              variable.name.empty() ? "a local array" : variable.name,
                              local ? MemorySpace::local : MemorySpace::constant});
        }
        memory_.tables.resize(std::max(memory_.tables.size(), manifest_->accesses.size()));
        gdb_offload_trace.tables = reinterpret_cast<uintptr_t>(memory_.tables.data());
        by_access_.resize(manifest_->accesses.size());
        progress_.emplace(launch);
        running = this;
        if (!manifest_->has_debug_info) {
            note("some kernels have no debug info, so their accesses have no lines. Build with -g "
                 "-O0.");
        }
    }

    void start_group(const std::vector<uint32_t>& /*sub_groups*/) override {
        gdb_offload_trace.epoch += one_epoch;
        progress_->start_group();
        ++traced_groups_;
    }

    void skip_group() override { progress_->start_group(); }

    void meet(Scope scope, uint32_t /*sub_group*/, uint32_t /*fence*/) override {
        gdb_offload_trace.epoch += scope == Scope::work_group ? one_epoch : 0;
    }

    void end_group() override { std::ranges::for_each(traces_, &Trace::flush); }

    void end_groups() override {
        running = nullptr;
        save(true);
        progress_->finish();
    }

    void make_room(uint32_t access) {
        TraceTable& table = memory_.tables[access];
        if (by_access_[access] == nullptr) {
            start_trace(access);
        }
        const uint64_t turn = gdb_offload_trace.epoch + (gdb_offload_ids.local_index / trace_lanes);
        if (std::exchange(table.turn, turn) == turn) {
            by_access_[access]->drain_lane();
        } else {
            by_access_[access]->begin_turn();
        }
        if (++turns_ % turns_between_clock_reads == 0 && Clock::now() >= checkpoint_) {
            save(false);
            checkpoint_ = Clock::now() + between_checkpoints;
        }
    }

private:
    static Memory& memory() {
        static auto& kept = lasting<Memory>();
        return kept;
    }

    void add_argument(size_t index, const Argument& argument, const void* value) {
        const Parameter& parameter = kernel_->parameters[index];
        Area& area = areas_.emplace_back();
        if (parameter.kind == ParameterKind::buffer || parameter.kind == ParameterKind::local) {
            std::memcpy(&area.begin, value, sizeof area.begin);
            area.size = std::max(argument.buffer_bytes, argument.local_bytes);
            area.name =
                parameter.name.empty() ? "argument " + std::to_string(index) : parameter.name;
            const MemorySpace shared =
                parameter.writable ? MemorySpace::global : MemorySpace::constant;
            area.space = parameter.kind == ParameterKind::local ? MemorySpace::local : shared;
        }
    }

    void start_trace(uint32_t index) {
        if (memory_.rows.size() == traces_.size()) {
            memory_.rows.emplace_back(trace_rows);
        }
        TraceTable& table = memory_.tables[index];
        table.rows = reinterpret_cast<uintptr_t>(memory_.rows[traces_.size()].data());
        const TracedAccess& access = manifest_->accesses[index];
        by_access_[index] = &traces_.emplace_back(
            access, table, gdb_offload_ids,
            [this, &access](uint64_t address) -> const Area& { return area_at(address, access); });
    }

    const Area& area_at(uint64_t address, const TracedAccess& access) {
        // Two arguments may be one buffer.
        if (access.parameter && areas_.at(*access.parameter).holds(address)) {
            return areas_[*access.parameter];
        }
        const auto known =
            std::ranges::find_if(areas_, [&](const Area& area) { return area.holds(address); });
        if (known != areas_.end()) {
            return *known;
        }
        if (const MemoryExtent whole = find_allocation_(address);
            address - whole.address < whole.size) {
            return areas_.emplace_back(whole.address, whole.size,
                                       "an allocation of " + count_of(whole.size, "byte"));
        }
        // Kept apart, since a window may overlap a buffer.
        const bool is_private = WorkGroup::running().memory_kind(
                                    reinterpret_cast<void*>(address)) == MemoryKind::private_memory;
        const uint64_t window = address - (address % window_bytes);
        return windows_
            .try_emplace({window, is_private}, window, window_bytes, "other memory",
                         MemorySpace::global, is_private)
            .first->second;
    }

    void save(bool final) const {
        std::vector<const Tally*> tallies;
        for (const Trace& trace : traces_) {
            for (const Tally& tally : trace.tallies()) {
                if (!tally.area.ignored) {
                    tallies.push_back(&tally);
                }
            }
        }
        const double scale = static_cast<double>(progress_->groups_started()) /
                             static_cast<double>(std::max<uint64_t>(traced_groups_, 1));
        record(tallies, kernel_->display_name, annotation_, scale, final);
    }

    MemoryExtent (*find_allocation_)(uint64_t);
    std::string annotation_ = current_site();
    Memory& memory_ = memory();
    const Kernel* kernel_ = nullptr;
    const Manifest* manifest_ = nullptr;
    std::deque<Area> areas_; ///< The parameters' come first, in their order.
    std::map<std::pair<uint64_t, bool>, Area> windows_;
    std::deque<Trace> traces_;
    std::vector<Trace*> by_access_;
    std::optional<Progress> progress_;
    uint64_t traced_groups_ = 0;
    uint64_t turns_ = 0;
    Clock::time_point checkpoint_ = Clock::now() + between_checkpoints;
};

} // namespace

std::shared_ptr<Observer> trace_launch(MemoryExtent (*find_allocation)(uint64_t)) {
    return std::make_shared<LaunchTrace>(find_allocation);
}

} // namespace offload::agent::patterns

/// Traced code calls this when a table is full, or holds other work-items' entries.
extern "C" [[gnu::visibility("default")]] void gdb_offload_make_room(uint32_t access) noexcept {
    offload::agent::patterns::running->make_room(access);
}
