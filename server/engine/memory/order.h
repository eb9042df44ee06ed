// Which commands happen before which, by queues, events and the host's waits alone.
#pragma once

#include "server/base/host_stack.h"
#include "server/contracts/kernel.h"
#include "server/contracts/launch.h"
#include "server/engine/memory/stamp.h"

#include <functional>
#include <map>
#include <memory>

namespace offload::engine {

/// The epoch stops here. A stamp's top bit is a flag, and a thread may go a little past the end.
constexpr Stamp last_epoch = (Stamp{1} << 63) - (one_epoch << 16);

/// The epochs at which a launch's work-groups began, in little space when they come evenly.
class GroupEpochs {
public:
    /// For the group after the last one.
    void add(Stamp epoch);
    /// `apart` says that other threads may have epochs between this one and the last.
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

struct Command {
    std::string name; ///< The API call.
    HostStack stack;
    bool is_mapping = false; ///< It stands for the host, for as long as a region is mapped.
    Stamp first_epoch = 0;

    // For a launch.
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
    /// The commands of one chain are in order, so one position stands for all before it.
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
    /// Runs the command by `effect` as soon as all that it waits for have run.
    void when_ready(const CommandPointer& command, std::function<void()> effect);
    /// For a command that something else runs: a launch in the executor, or a user event.
    void mark_run(Command& command);
    void mark_complete(const Command& command);

    [[nodiscard]] bool is_complete(const Command& command) const;
    [[nodiscard]] bool precedes(const Command& earlier, const Command& later) const;

    /// Gives the command the epochs from the next one on, until another begins.
    void begin(const CommandPointer& command);
    Stamp advance() { return epoch_ = std::min(epoch_ + one_epoch, last_epoch); }
    /// Returns the first of so many epochs. Several threads may call it at once.
    Stamp reserve(uint64_t count);
    /// From then on, stamps no longer tell what came first, and no race can be judged.
    [[nodiscard]] bool is_out_of_epochs() const { return epoch_ >= last_epoch; }
    /// Null if it is complete, or too old to be remembered.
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

/// The epochs of one of a launch's threads.
class RunnerEpochs {
public:
    explicit RunnerEpochs(Order& order) : order_(order) {}

    /// The next epoch is this group's first.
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
