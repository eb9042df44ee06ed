#include "server/engine/patterns/tracer.h"

#include "server/engine/context/services.h"
#include "server/engine/executor/executor.h"
#include "server/engine/executor/progress.h"
#include "server/engine/patterns/trace.h"

#include <cstring>

namespace offload::engine::patterns {

namespace {

using Clock = std::chrono::steady_clock;

/// A turn is numbered by the epoch plus its set of 32 work-items, and no group has this many sets.
constexpr uint64_t one_epoch = uint64_t{1} << 16;
/// A run that is stopped or killed loses no more than this.
constexpr std::chrono::milliseconds between_checkpoints(50);
constexpr uint64_t turns_between_clock_reads = 16;
/// Memory that is no buffer's is followed in windows of this size.
constexpr uint64_t window_bytes = uint64_t{1} << 24;

class LaunchTrace;
[[gnu::tls_model("initial-exec")]] constinit thread_local LaunchTrace* running = nullptr;

class LaunchTrace final : public Observer {
public:
    LaunchTrace(const Run& run, KernelGlobals& globals, Tracer::Tables& tables)
        : run_(run), ids_(globals.ids), state_(globals.trace_state), tables_(tables) {}

    void begin(const Run& run, const void* const* arguments) override {
        for (size_t index = 0; index < kernel_->parameters.size(); ++index) {
            add_argument(index, run.launch.arguments[index], arguments[index]);
        }
        const uint64_t* address = run.kernel.module->variables();
        for (const Variable& variable : manifest_->variables) {
            const bool local = variable.space == Variable::Space::local;
            areas_.push_back({*address++, variable.size,
                              variable.name.empty() ? "a local array" : variable.name,
                              local ? MemorySpace::local : MemorySpace::constant});
        }
        tables_.by_access.resize(std::max(tables_.by_access.size(), manifest_->accesses.size()));
        state_.tables = reinterpret_cast<uintptr_t>(tables_.by_access.data());
        by_access_.resize(manifest_->accesses.size());
        running = this;
        if (!manifest_->has_debug_info) {
            run.note(
                "some kernels have no debug info, so their accesses have no lines. Build with -g "
                "-O0.");
        }
    }

    void start_group(const std::vector<uint32_t>& /*sub_groups*/) override {
        state_.epoch += one_epoch;
        progress_.start_group();
        ++traced_groups_;
    }

    void skip_group() override { progress_.start_group(); }

    void meet(Scope scope, uint32_t /*sub_group*/, uint32_t /*fence*/) override {
        state_.epoch += scope == Scope::work_group ? one_epoch : 0;
    }

    void end_group() override { std::ranges::for_each(traces_, &Trace::flush); }

    void finish() const { save(true); }

    void make_room(uint32_t access) {
        TraceTable& table = tables_.by_access[access];
        if (by_access_[access] == nullptr) {
            start_trace(access);
        }
        const uint64_t turn = state_.epoch + (ids_.local_index / trace_lanes);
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
    void add_argument(size_t index, const Argument& argument, const void* value) {
        const Parameter& parameter = kernel_->parameters[index];
        Area& area = areas_.emplace_back();
        if (parameter.kind == ParameterKind::buffer || parameter.kind == ParameterKind::local) {
            std::memcpy(&area.begin, value, sizeof area.begin);
            area.size = argument.size;
            area.name =
                parameter.name.empty() ? "argument " + std::to_string(index) : parameter.name;
            const MemorySpace shared =
                parameter.writable ? MemorySpace::global : MemorySpace::constant;
            area.space = parameter.kind == ParameterKind::local ? MemorySpace::local : shared;
        }
    }

    void start_trace(uint32_t index) {
        if (tables_.rows.size() == traces_.size()) {
            tables_.rows.emplace_back(trace_rows);
        }
        TraceTable& table = tables_.by_access[index];
        table.rows = reinterpret_cast<uintptr_t>(tables_.rows[traces_.size()].data());
        const TracedAccess& access = manifest_->accesses[index];
        by_access_[index] = &traces_.emplace_back(
            access, table, ids_,
            [this, &access](uint64_t address) -> const Area& { return area_at(address, access); });
    }

    [[nodiscard]] MemoryExtent allocation_at(uint64_t address) const {
        for (const Block& block : run_.launch.blocks) {
            if (block.address != 0 && address - block.address < block.size) {
                return {block.address, block.size};
            }
        }
        return run_.context.find_allocation(address);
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
        if (const MemoryExtent whole = allocation_at(address);
            address - whole.address < whole.size) {
            return areas_.emplace_back(whole.address, whole.size,
                                       "an allocation of " + count_of(whole.size, "byte"));
        }
        // Windows are kept apart from the other areas, since a window may overlap a buffer.
        const bool is_private = WorkGroup::running().memory_kind(
                                    reinterpret_cast<void*>(address)) == MemoryKind::private_memory;
        const uint64_t window = address - (address % window_bytes);
        return windows_
            .try_emplace({window, is_private}, window, window_bytes, "other memory",
                         MemorySpace::global, is_private)
            .first->second;
    }

    [[nodiscard]] Pattern pattern_of(const Tally& tally, double scale) const {
        const TracedAccess& access = tally.access;
        return {{access.place, name_of(access.kind), kernel_->display_name},
                access.column,
                access.kind,
                access.bytes,
                access.is_member,
                access.is_indirect,
                tally.area.name,
                tally.area.space,
                run_.context.annotation,
                tally.measures(scale)};
    }

    void save(bool is_final) const {
        const double scale = static_cast<double>(progress_.groups_started()) /
                             static_cast<double>(std::max<uint64_t>(traced_groups_, 1));
        std::vector<Pattern> patterns;
        for (const Trace& trace : traces_) {
            for (const Tally& tally : trace.tallies()) {
                if (!tally.area.ignored) {
                    patterns.push_back(pattern_of(tally, scale));
                }
            }
        }
        run_.context.reporter.record(patterns, is_final);
    }

    const Run& run_;
    const WorkItemIds& ids_;
    TraceState& state_;
    Tracer::Tables& tables_;
    const Kernel* kernel_ = run_.kernel.kernel;
    const Manifest* manifest_ = &run_.kernel.module->manifest();
    std::deque<Area> areas_; ///< The parameters' areas come first, in their order.
    std::map<std::pair<uint64_t, bool>, Area> windows_;
    std::deque<Trace> traces_;
    std::vector<Trace*> by_access_;
    Progress progress_{run_};
    uint64_t traced_groups_ = 0;
    uint64_t turns_ = 0;
    Clock::time_point checkpoint_ = Clock::now() + between_checkpoints;
};

} // namespace

void Tracer::trace(const Run& run, Workplace& workplace) {
    LaunchTrace trace(run, workplace.globals, tables_);
    std::vector<Observer*> observers{&trace};
    std::ranges::copy(run.context.observers, std::back_inserter(observers));
    execute(run, workplace, observers);
    trace.finish();
}

} // namespace offload::engine::patterns

void offload::engine::gdb_offload_make_room(uint32_t access) noexcept {
    patterns::running->make_room(access);
}
