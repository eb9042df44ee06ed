// Follows what orders a region's accesses: its teams, threads, iterations, tasks and locks.
//
// The order is the one that OpenMP promises, and not the one in which things happened to run. So
// each iteration of a parallel loop starts from the clock that its thread had before the loop.
#pragma once

#include "server/agent/openmp/races/race_watch.h"

#include <unordered_map>

namespace offload::agent::openmp::races {

/// Something through which tasks pass on their clocks, such as a lock or a barrier.
struct Channel {
    SpinLock lock;
    Clock clock;
};
using ChannelPointer = std::shared_ptr<Channel>;

/// Channels that are named by an address. They last as long as this table.
class Channels {
public:
    Channel& at(uintptr_t address);
    /// Returns null if nobody has used the address.
    Channel* find(uintptr_t address);

private:
    SpinLock lock_;
    std::unordered_map<uintptr_t, Channel> channels_;
};

/// What all tasks of one launch share.
struct Launch {
    Launch(const Directive& region, std::vector<MappingPointer> mappings)
        : watch(region, std::move(mappings)) {}

    RaceWatch watch;
    Channels locks;   ///< Critical sections, locks and atomic variables.
    Channel events;   ///< The fulfilments of detached tasks' events.
    Channel reducers; ///< Tasks that take part in a reduction may share one copy of its variable.
};

struct Assignment;

/// The threads of a parallel region, or the teams of a league.
struct Team {
    std::shared_ptr<Launch> launch;
    std::shared_ptr<Team> outer;
    uint64_t asked_size = 0;    ///< What the program asked for, or 0 if it left that open.
    bool limits_to_one = false; ///< No parallel region inside it may have a second thread.
    bool is_league = false;
    /// This is one team of a league, and it has asked which.
    std::atomic<bool> knows_its_number = false;

    Clock start;
    /// Barriers use these in turn, because a thread may reach the next before another has left
    /// this.
    std::array<Channel, 2> arrivals;
    Channel reduction;
    Channel ordered;
    SpinLock taskloops_lock;
    std::vector<std::unique_ptr<Assignment>> taskloops; ///< They are kept until the team ends.
};

struct Dependence {
    uintptr_t address = 0;
    bool writes = false;
    bool is_on_all_memory = false;
};

/// What a task's children share.
struct Children {
    Channel finished;
    Channels readers;
    Channels writers;
    Channel with_dependences;
    Channel on_all_memory;
};

/// What an explicit task gets from the task that creates it.
struct Assignment {
    std::shared_ptr<Team> team;
    std::shared_ptr<Children> siblings;
    ChannelPointer group;
    Clock start;
    std::vector<Dependence> dependences;
    size_t phase = 0;
    bool is_undeferred = false;
    bool is_final = false;
    bool is_taskloop = false; ///< All tasks of the loop share this assignment.
};

/// What a thread takes from a parallel loop at a time.
enum class Share : uint8_t { iteration, chunk };

/// A task that is running on this thread, for as long as this object lives. The task's variables
/// are on the stack below `frame`.
class Task final : public Accessor {
public:
    /// The task that this thread is running, or null outside a checked region.
    static Task* running() { return running_; }

    /// The region's first task.
    Task(std::shared_ptr<Launch> launch, bool limits_to_one, uintptr_t frame);
    /// A thread of a team, or a team of a league. `forker` waits until they have all ended.
    Task(const std::shared_ptr<Team>& team, Task& forker, uintptr_t frame);
    Task(const Assignment& assignment, uintptr_t frame);
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    ~Task();

    [[nodiscard]] Launch& launch() const { return *team_->launch; }
    /// The team whose threads or teams share out a loop that this task meets.
    [[nodiscard]] Team& sharers(bool is_distribute) const {
        return is_distribute && league_ ? *league_ : *team_;
    }
    [[nodiscard]] const Assignment* assignment() const { return assignment_; }

    void access(const Access& access);
    /// The task's last access has been made. Call this before the task blocks or frees memory.
    void settle();
    [[nodiscard]] Relation relation_to(Moment earlier, uintptr_t address) const override;

    void release(Channel& channel);
    void acquire(Channel& channel);
    /// Like `acquire`, for a lock or an atomic variable, whose outcome a thread may remember.
    void acquire_for_thread(Channel& channel);

    std::shared_ptr<Team> fork(bool is_league);
    void join(Team& team);
    void arrive_at_barrier();
    void leave_barrier();

    /// `bound` is the variable whose use shows that the next share begins, or 0 if `next_share`
    /// does.
    void begin_loop(Share share, uintptr_t bound);
    void next_share();
    void end_loop();
    [[nodiscard]] bool is_in_loop() const { return loop_.is_active; }

    /// The program may use the thread's number to choose memory that is the thread's own. So from
    /// now on, whatever runs on this thread counts as ordered.
    void learn_thread_number();
    void learn_ancestors_numbers();
    void learn_team_number();
    /// Outside a loop, a lock or an atomic update can hand a thread a number of its own.
    void take_ticket();

    std::unique_ptr<Assignment> assign(bool is_final);
    /// The child may start from now on.
    void hand_over(Assignment& child);
    void await_children();
    void await(const std::vector<Dependence>& dependences);
    void begin_group();
    void end_group();
    void take_part_in_reduction();

    /// What the next parallel region or league has been asked to have; 0 where it is left open.
    uint64_t asked_threads = 0;
    uint64_t default_threads = 0;
    uint64_t asked_teams = 0;
    uint64_t thread_limit = 0;
    /// The runtime is calling the region's code to combine or copy values, which it orders itself.
    bool is_muted = false;
    /// An untied task has asked to be run again, to go on with its next part.
    bool has_another_part = false;

private:
    struct Loop {
        bool is_active = false;
        Share share = Share::iteration;
        uintptr_t bound = 0;
        uintptr_t test = 0; ///< The instruction that decides whether another iteration follows.
        Clock start;
        Clock earlier; ///< All that the earlier shares did and knew.
    };

    void start(uintptr_t frame);
    void advance();
    void arrive_at(Channel& barrier);
    void publish(Clock& to) const;
    void await_in(Children& siblings, const std::vector<Dependence>& dependences);
    void finish_explicit();
    [[nodiscard]] bool owns(uintptr_t address) const;

    [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Task* running_ =
        nullptr;

    Task* suspended_ = running_;
    Task* forker_ = nullptr;
    std::shared_ptr<Team> team_;
    std::shared_ptr<Team> league_;
    const Assignment* assignment_ = nullptr;
    Runner* runner_ = nullptr;
    size_t depth_ = 0;
    uintptr_t frame_ = 0;
    Moment now_ = 0;
    Clock clock_;
    Loop loop_;
    size_t phase_ = 0;
    std::shared_ptr<Children> children_;
    std::vector<ChannelPointer> groups_;
    std::atomic<bool> knows_its_thread_ = false;
    bool reduces_ = false;
};

} // namespace offload::agent::openmp::races
