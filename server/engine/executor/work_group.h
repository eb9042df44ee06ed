#pragma once

#include "server/contracts/check_interface.h"
#include "server/engine/executor/arguments.h"
#include "server/engine/executor/collectives.h"
#include "server/engine/executor/fiber.h"
#include "server/engine/executor/floating_point.h"
#include "server/engine/executor/lane_path.h"

namespace offload::engine {

class Timeline;

/// The numbers are OpenCL C's fence flags.
enum class MemoryKind : uint8_t { private_memory = 0, local = 1, global = 2 };

size_t stacks_needed(const Range& range, const LoadedKernel& kernel);

/// What a thread needs for itself to run work-groups.
struct Workplace {
    KernelGlobals globals;
    StackPool stacks;
    uint64_t last_serial = 0; ///< The debugger tells work-items apart by their serial numbers.
    DebuggerState unwatched;  ///< Takes the place of the debugger's state in a run without one.

    /// Makes room for the private memory of one work-group. Throws Error if it cannot.
    void reserve(const Range& range, const LoadedKernel& kernel);
    DebuggerState& state_for(const Run& run) {
        return run.context.debugger != nullptr ? run.context.debugger->state : unwatched;
    }
};

/// Runs a launch's work-groups, one at a time. Each work-item is one call of the kernel on a
/// fiber, and runs until it ends or has to wait for others. A kernel that loops over its group
/// needs only one fiber.
class WorkGroup {
public:
    WorkGroup(const Run& run, const Arguments& arguments, Workplace& workplace);
    WorkGroup(const WorkGroup&) = delete;
    WorkGroup& operator=(const WorkGroup&) = delete;
    ~WorkGroup();

    /// Returns false if the launch was abandoned.
    bool run(const Size3& group_id, const LoadedKernel& kernel, Observers observers);
    /// Makes this the group that runs next, and returns its work-items. `run` does that too.
    std::span<const ItemRecord* const> select(const Size3& group_id);
    /// Has the groups that run from now on recorded. Null ends that.
    void record_in(Timeline* timeline) { timeline_ = timeline; }

    /// Whether this thread is running a launch. A signal handler may ask.
    static bool is_running() { return running_ != nullptr; }

    /// Null unless this thread is running a work-group that gdb can go back in.
    static Timeline* running_timeline() {
        return running_ != nullptr ? running_->timeline_ : nullptr;
    }
    /// Whether the running work-item did this before gdb went back, and so must not do it again.
    static bool repeats(uint64_t effect);

    // The functions below are for the running work-item to call.
    static WorkGroup& running() { return *running_; }
    [[nodiscard]] const WorkItemIds& ids() const { return ids_; }
    [[nodiscard]] KernelGlobals& globals() const { return globals_; }
    [[nodiscard]] const RunContext& context() const { return run_.context; }
    [[nodiscard]] CheckState& state() const { return state_; }
    [[nodiscard]] MemoryKind memory_kind(const void* pointer) const;
    [[nodiscard]] LanePath& path() const { return current_->path; }
    /// Returns when the rest of its group or sub-group has arrived.
    /// `frame` is as in ItemRecord.
    void meet(const CollectiveCall& call, Contribution contribution, uint64_t frame);
    /// Gives way to the work-item that the debugger has chosen.
    void preempt(uint64_t frame);
    /// Gives way to the work-item that the timeline chooses.
    void park(uint64_t frame);
    [[nodiscard]] Timeline* timeline() const { return timeline_; }
    /// Lets the other work-items run. Returns whether this one's stack and registers are the same
    /// as when it last yielded.
    bool yield(uint64_t frame);
    /// Ends the launch. It does not return.
    void abandon();
    /// Calls this member of each observer of the running group.
    template <typename Event, typename... Details>
    void tell(Event event, const Details&... details) const {
        for (Observer* observer : observers_) {
            (observer->*event)(details...);
        }
    }
    [[nodiscard]] size_t item_count() const { return items_.size(); }
    void leave_body(uint32_t kernel);
    [[nodiscard]] bool is_private(uintptr_t address) const { return stacks_.holds(address); }

private:
    using State = ItemState;

    struct Item : ItemRecord {
        Size3 local_id{};
        std::byte* stack = nullptr;
        Fiber fiber;
        const CollectiveCall* call = nullptr;
        Contribution contribution;
        LanePath path;
        uint64_t meeting = 0; ///< Which call it waits in; always 0 in unchecked code.
        uint32_t fence = 0;
        /// If its collective diverged, how many work-items came; otherwise 0.
        size_t diverged_count = 0;
        size_t stack_hash = 0;
        bool repeats = false;
    };

    static void item_main(void* group);
    void arrange(const Size3& size);
    void run_all_items();
    template <size_t Lanes> void run_phases();
    void run_sub_group(std::span<Item> items);
    /// Resumes each of these that can run, once and in order.
    void take_turns(std::span<Item> items);
    void run_steered();
    void enter(const Item& item);
    [[nodiscard]] Item* next_if(State state) const;
    void finish_item();
    bool pass_fiber_on();
    void suspend(State state, uint64_t frame);
    [[nodiscard]] bool any_can_run(std::span<const Item> items) const;
    [[nodiscard]] bool run_items();
    void announce(std::span<Item> items, Scope scope, Item& first, size_t present);
    void resume(Item& item);
    /// Lets waiting items go on, if any wait at this scope.
    bool release(std::span<Item> items, Scope scope);
    [[nodiscard]] uint64_t position_of(uint64_t packed_id) const;
    void tell_if_in_focus(Signal signal) const;

    /// Services find the work-group of the kernel that calls them here.
    [[gnu::tls_model("initial-exec")]] static inline constinit thread_local WorkGroup* running_ =
        nullptr;

    const Run& run_;
    const Arguments& arguments_;
    FloatingPointMode floating_point_;
    KernelGlobals& globals_;
    WorkItemIds& ids_ = globals_.ids;
    CheckState& state_ = globals_.check_state;
    StackPool& stacks_;
    DebuggerState& debugger_;
    Size3 size_{};
    Size3 origin_{};
    std::vector<Item> items_;
    std::vector<const ItemRecord*> records_;
    std::vector<std::span<Item>> sub_groups_;
    std::vector<uint32_t> sub_group_of_;
    std::vector<Contribution> members_;
    const LoadedKernel* kernel_ = nullptr;
    Observers observers_;
    bool interleaved_ = false; ///< Some work-item has given way without having to wait.
    bool steered_ = false;     ///< The timeline decides the order of the work-items.
    bool abandoned_ = false;
    /// How many work-items have come to the same call as the first, since any were last released.
    size_t arrived_alike_ = 0;
    Timeline* timeline_ = nullptr;
    Item* current_ = nullptr;
    uint64_t& last_serial_;
    Fiber scheduler_ = Fiber::of_this_thread();
};

inline const WorkItemIds& running_ids() {
    return WorkGroup::running().ids();
}

inline CheckState& running_state() {
    return WorkGroup::running().state();
}

} // namespace offload::engine
