#pragma once

#include "server/engine/context/run.h"
#include "server/engine/patterns/trace.h"

#include <shared_mutex>

namespace offload::engine::patterns {

class LaunchTrace;

/// One thread's tables. They are large, so they are kept from one launch to the next.
struct Tables {
    std::vector<TraceTable> by_access;
    std::vector<Pages<Row>> rows;
};

/// Traces the work-groups that one thread runs.
class alignas(64) ThreadTrace final : public Observer {
public:
    ThreadTrace(LaunchTrace& whole, Tables& tables) : whole_(whole), tables_(tables) {}

    /// The trace of the work-item that is running on this thread.
    static ThreadTrace& running() { return *running_; }
    [[nodiscard]] const std::deque<Trace>& traces() const { return traces_; }
    [[nodiscard]] uint64_t traced_groups() const { return traced_groups_; }
    [[nodiscard]] uint64_t skipped_groups() const { return skipped_groups_; }

    void begin(const Run& run, const void* const* arguments) override;
    void start_group(const std::vector<uint32_t>& sub_groups) override;
    void skip_group() override;
    void meet(Scope scope, uint32_t sub_group, uint32_t fence) override;
    void end_group() override;
    void make_room(uint32_t access);

private:
    void add_argument(size_t index, const Argument& argument, const void* value);
    void start_trace(uint32_t index);
    [[nodiscard]] MemoryExtent allocation_at(uint64_t address) const;
    const Area& area_at(uint64_t address, const TracedAccess& access);

    [[gnu::tls_model("initial-exec")]] static inline constinit thread_local ThreadTrace* running_ =
        nullptr;

    LaunchTrace& whole_;
    Tables& tables_;
    KernelGlobals* globals_ = nullptr;
    /// It is held while a group runs, since the tallies are then changing.
    std::shared_lock<std::shared_mutex> tallying_;
    std::deque<Area> areas_; ///< The parameters' areas come first, in their order.
    std::map<std::pair<uint64_t, bool>, Area> windows_;
    std::deque<Trace> traces_;
    std::vector<Trace*> by_access_;
    uint64_t traced_groups_ = 0;
    uint64_t skipped_groups_ = 0;
    uint64_t turns_ = 0;
};

} // namespace offload::engine::patterns
