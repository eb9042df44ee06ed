// Holds the race detector and the order of commands to models that keep every access and every
// edge.
#include "server/engine/memory/buffer.h"
#include "server/engine/memory/races.h"

#include <gmock/gmock.h>

#include <bitset>
#include <random>

namespace offload::engine {
namespace {

constexpr uint32_t groups = 3;
constexpr uint32_t group_size = 4;
constexpr uint64_t bytes = 48;
const std::vector<uint32_t> sub_groups{0, 0, 1, 1};

/// Which earlier accesses happen before.
using Past = std::bitset<1024>;

struct Features {
    bool sub_group_barriers = false;
    bool locks = false;
};

/// Makes up a launch step by step, in the executor's order, and plays it to both sides.
class RandomLaunch {
public:
    RandomLaunch(unsigned seed, Features features)
        : random_(seed), features_(features), local_(seed % 2 == 0) {
        order_.add(launch_, {});
        detector_.emplace(order_, launch_, state_, true);
        for (uint32_t group = 0; group < groups; ++group) {
            run_group();
        }
    }

    bool has_race = false;
    bool reported = false;
    bool false_alarm = false;

private:
    struct Made {
        Span span;
        AccessKind kind;
    };

    bool chance(unsigned in) { return random_() % in == 0; }

    void access(uint32_t item) {
        const auto kind = static_cast<AccessKind>(chance(2) ? 0 : 1 + (random_() % 2));
        const uint64_t size = kind == AccessKind::atomic ? 4 : 1U << (random_() % 4);
        const uint64_t begin = random_() % (bytes / size) * size;
        const Span span{begin, begin + size};
        bool races = false;
        for (size_t index = 0; index < made_.size(); ++index) {
            const bool alike = kind == made_[index].kind && kind != AccessKind::write;
            races |= !alike && span.overlaps(made_[index].span) && !pasts_[item][index];
        }
        // Most random accesses would race, and only the first race counts.
        if (has_race || (races && !chance(25))) {
            return;
        }
        const bool found =
            detector_
                ->record(history_, span, {.item = item, .kind = kind, .local = local_},
                         launch_->first_epoch)
                .has_value();
        has_race = races;
        reported |= found;
        false_alarm |= found && !races;
        pasts_[item].set(made_.size());
        made_.push_back({span, kind});
    }

    void use_lock(uint32_t item) {
        const size_t lock = random_() % locks_.size();
        const bool releases = chance(2);
        detector_->synchronise(item, lock, false, releases ? AtomicKind::update : AtomicKind::load,
                               releases ? MemoryOrder::acquire_release : MemoryOrder::acquire);
        pasts_[item] |= locks_[lock];
        if (releases) {
            locks_[lock] = pasts_[item];
        }
    }

    /// Returns the barrier's flags.
    uint32_t meet(std::span<Past> members) {
        const uint32_t own = local_ ? fence::local : fence::global;
        // The model has one memory, so it cannot follow a lock through a barrier on the other.
        if (!features_.locks && chance(3)) {
            return (fence::local | fence::global) ^ own;
        }
        Past all;
        std::ranges::for_each(members, [&](const Past& past) { all |= past; });
        std::ranges::fill(members, all);
        return features_.locks ? fence::local | fence::global : own;
    }

    void run_sub_group(uint32_t sub_group) {
        for (bool more = true; more;) {
            for (uint32_t item = 2 * sub_group; item < 2 * (sub_group + 1); ++item) {
                while (!chance(2)) {
                    features_.locks&& chance(2) ? use_lock(item) : access(item);
                }
            }
            more = features_.sub_group_barriers && chance(2);
            if (more) {
                detector_->sub_group_barrier(
                    sub_group, meet(std::span(pasts_).subspan(size_t{2} * sub_group, 2)));
            }
        }
    }

    void run_group() {
        detector_->start_group(sub_groups);
        pasts_.fill({});
        for (Made& earlier : local_ ? std::span(made_) : std::span<Made>()) {
            earlier.span = {};
        }
        for (int phase = 0; phase < 3; ++phase) {
            run_sub_group(0);
            run_sub_group(1);
            detector_->barrier(meet(pasts_));
        }
    }

    std::mt19937 random_;
    Features features_;
    bool local_;
    Order order_;
    CommandPointer launch_ = std::make_shared<Command>();
    CheckState state_{};
    std::optional<RaceDetector> detector_;
    History history_{bytes};
    std::vector<Made> made_;
    std::array<Past, group_size> pasts_;
    std::array<Past, 2> locks_;
};

/// Returns the share of the races that were reported.
double play(Features features) {
    int races = 0;
    int reported = 0;
    constexpr unsigned launches = 3000;
    for (unsigned seed = 0; seed < launches; ++seed) {
        const RandomLaunch launch(seed, features);
        EXPECT_FALSE(launch.false_alarm) << "seed " << seed;
        races += launch.has_race ? 1 : 0;
        reported += launch.reported ? 1 : 0;
    }
    EXPECT_GT(races, launches / 10);
    EXPECT_LT(races, launches * 9 / 10);
    return static_cast<double>(reported) / races;
}

TEST(RaceDetector, IsExactWithBarriers) {
    EXPECT_EQ(play({}), 1);
}

// Of several unordered readers only one is kept by name, and these can order that one alone.
TEST(RaceDetector, RaisesNoFalseAlarmWithSubGroupBarriers) {
    EXPECT_GT(play({.sub_group_barriers = true}), 0.99);
}

TEST(RaceDetector, RaisesNoFalseAlarmWithLocks) {
    EXPECT_GT(play({.sub_group_barriers = true, .locks = true}), 0.97);
}

TEST(Order, AgreesWithTheTransitiveClosure) {
    for (unsigned seed = 0; seed < 200; ++seed) {
        std::mt19937 random(seed);
        Order order;
        std::vector<CommandPointer> commands;
        std::vector<Past> pasts;
        Past complete;
        for (size_t index = 0; index < 60; ++index) {
            std::vector<CommandPointer> after;
            Past past;
            while (index > 0 && random() % 2 == 0) {
                const size_t earlier = index - 1 - (random() % std::min<size_t>(index, 8));
                after.push_back(commands[earlier]);
                past |= pasts[earlier];
            }
            order.add(commands.emplace_back(std::make_shared<Command>()), after);
            for (size_t earlier = 0; earlier < index; ++earlier) {
                ASSERT_EQ(order.precedes(*commands[earlier], *commands[index]),
                          past[earlier] || complete[earlier])
                    << "seed " << seed;
            }
            pasts.push_back(past.set(index));
            if (const size_t awaited = random() % (index + 1); random() % 4 == 0) {
                order.mark_complete(*commands[awaited]);
                complete |= pasts[awaited];
            }
        }
    }
}

TEST(Order, RunsACommandAfterAllThatItWaitsFor) {
    Order order;
    const std::array commands{std::make_shared<Command>(), std::make_shared<Command>(),
                              std::make_shared<Command>()};
    std::string ran;
    order.add(commands[0], {});
    order.add(commands[1], {commands[0]});
    order.add(commands[2], {commands[1], commands[0]});
    order.when_ready(commands[2], [&] { ran += "2"; });
    order.when_ready(commands[1], [&] { ran += "1"; });
    EXPECT_EQ(ran, "");
    order.mark_run(*commands[0]);
    EXPECT_EQ(ran, "12");
}

TEST(GroupEpochs, FindEachGroupAgain) {
    std::mt19937 random(1);
    GroupEpochs epochs;
    std::vector<uint64_t> owners;
    for (uint64_t group = 0; group < 500; ++group) {
        epochs.add((owners.size() + 1) * one_epoch);
        owners.insert(owners.end(), random() % 4 == 0 ? 1 + (random() % 5) : 3, group);
    }
    for (size_t epoch = 0; epoch < owners.size(); ++epoch) {
        ASSERT_EQ(epochs.group_at(((epoch + 1) * one_epoch) + 77), owners[epoch]) << epoch;
    }
}

} // namespace
} // namespace offload::engine
