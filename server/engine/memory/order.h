// Works out which commands are sure to happen before which. Only queues, events and the host's
// waits count, and not the order in which the commands happened to run.
//
// Commands are sorted into chains, in which each follows the one before, as in an in-order queue. A
// command keeps a clock: for each chain, the last position that it follows. So a command whose
// clock says "chain 0, position 3" follows the first three commands of chain 0.
//
// The order also hands out epochs (see stamp.h), and so can tell which command a stamp is from.
#pragma once

#include "server/base/host_stack.h"
#include "server/contracts/kernel.h"
#include "server/contracts/launch.h"
#include "server/engine/memory/stamp.h"

#include <functional>
#include <map>
#include <memory>

namespace offload::engine {

/// The epoch counter stops here. That keeps it clear of a stamp's top bit, which is a flag, even if
/// a thread of a parallel run goes a little further.
constexpr Stamp last_epoch = (Stamp{1} << 63) - (one_epoch << 16);

/// Remembers the epoch at which each work-group of a launch began, so that a stamp can be traced to
/// its group. Groups that begin at even intervals share one entry.
class GroupEpochs {
public:
    /// Adds the group that follows the last one added.
    void add(Stamp epoch);
    /// `apart` says that other threads may have used epochs since the last one that was added.
    void add(Stamp epoch, uint64_t group, bool apart);
    void merge(const GroupEpochs& other);
    [[nodiscard]] uint64_t group_at(Stamp stamp) const;

private:
    struct Run {
        Stamp epoch;
        uint64_t group;
        Stamp stride;
        uint64_t count;
    };
    std::vector<Run> runs_;
};

/// One thing that the program has put in a queue, such as a launch or a transfer.
struct Command {
    std::string name; ///< The API call.
    HostStack stack;
    bool is_mapping = false; ///< The command stands for the host while part of a buffer is mapped.
    Stamp first_epoch = 0;

    // Only a launch has these.
    const Kernel* kernel = nullptr;
    const Manifest* manifest = nullptr;
    uint64_t number = 0;
    std::string annotation;
    Range range;
    GroupEpochs groups;

    [[nodiscard]] bool has_run() const { return ran_; }
    [[nodiscard]] bool can_run() const { return unmet_ == 0; }

private:
    friend class Order;
    /// For each chain, the last position that the command follows or has itself.
    using Clock = std::vector<std::pair<uint32_t, uint64_t>>;

    uint32_t chain_ = 0;
    uint64_t position_ = 0;
    Clock clock_;
    bool ran_ = false;
    size_t unmet_ = 0;
    std::function<void()> effect_;
    std::vector<std::shared_ptr<Command>> followers_;
};

using CommandPointer = std::shared_ptr<Command>;

/// A command *runs* when the checker applies it, in an order that the device might have chosen.
/// It is *complete* once the host has seen it end, and until then it is in flight.
class Order {
public:
    void add(const CommandPointer& command, const std::vector<CommandPointer>& after);
    /// Calls `effect` and marks the command as run, once all that it waits for have run.
    void when_ready(const CommandPointer& command, std::function<void()> effect);
    /// Marks a command as run that has no effect to call: a launch in the engine, or a user event.
    void mark_run(Command& command);
    void mark_complete(const Command& command);

    [[nodiscard]] bool is_complete(const Command& command) const;
    [[nodiscard]] bool precedes(const Command& earlier, const Command& later) const;

    /// Starts a new epoch. All epochs belong to this command until another command begins.
    void begin(const CommandPointer& command);
    Stamp advance() { return epoch_ = std::min(epoch_ + one_epoch, last_epoch); }
    /// Reserves `count` epochs, and returns the first. Several threads may call this at once.
    Stamp reserve(uint64_t count);
    /// Once the epochs have run out, stamps no longer tell what came first, so races are not
    /// judged.
    [[nodiscard]] bool is_out_of_epochs() const { return epoch_ >= last_epoch; }
    /// The command that made the stamp; null if it is complete, or too old to be remembered.
    [[nodiscard]] CommandPointer in_flight_at(Stamp stamp) const;

private:
    struct Chain {
        uint64_t last = 0;
        uint64_t complete = 0;
    };

    uint32_t choose_chain(const Command::Clock& clock);

    std::vector<Chain> chains_;
    std::vector<uint32_t> idle_chains_;
    std::map<Stamp, CommandPointer> by_epoch_;
    Stamp epoch_ = 0;
};

/// Hands out epochs to one thread of a parallel run. It reserves them in batches, so that the
/// threads seldom touch the shared counter.
class RunnerEpochs {
public:
    explicit RunnerEpochs(Order& order) : order_(order) {}

    /// Notes that the next call of `advance` begins this group.
    void enter(uint64_t group) {
        group_ = group;
        entering_ = true;
    }
    Stamp advance();
    [[nodiscard]] const GroupEpochs& groups() const { return groups_; }

private:
    Order& order_;
    GroupEpochs groups_;
    uint64_t group_ = 0;
    bool entering_ = false;
    Stamp epoch_ = 0;
    uint64_t reserved_ = 0;
    uint64_t left_ = 0;
};

} // namespace offload::engine
