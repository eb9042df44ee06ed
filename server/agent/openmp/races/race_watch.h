// Finds the races within one launch, from its accesses and the clocks of the tasks that make them.
#pragma once

#include "server/agent/openmp/races/footprint.h"
#include "server/agent/openmp/races/stamps.h"

#include <optional>

namespace offload::agent::openmp::races {

/// An access that a thread is about to make.
struct Access {
    Span bytes;
    uintptr_t pc = 0; ///< The address after the call that announces it.
    bool writes = false;
    bool is_atomic = false;
    uintptr_t frame_pointer = 0; ///< That of the code at `pc`, or 0 if it is not known.
};

/// How an earlier access stands to the one that is being checked.
enum class Relation : uint8_t { ordered, other_iteration, unordered };

/// What the check needs to know about the task that makes an access.
class Accessor {
public:
    [[nodiscard]] virtual Relation relation_to(Moment earlier, uintptr_t address) const = 0;

protected:
    ~Accessor() = default;
};

/// What one thread of the machine keeps during a launch.
struct Runner {
    /// Tasks nest on a thread. With a track for each depth, each task's moments stay together.
    static constexpr size_t track_count = 4;

    struct Race {
        Access access;
        Stamp rival{};
        Span contested; ///< The bytes that both sides access.
        Relation relation = Relation::unordered;
    };

    size_t number = 0;
    int thread = 0;
    std::array<Moment, track_count> times{};

    uintptr_t stack_limit = 0;
    std::atomic<uintptr_t> stack_top = 0; ///< The frame of its outermost task.
    std::atomic<uintptr_t> lowest_stamped = UINTPTR_MAX;

    /// The write that it has announced, and may not have made yet.
    std::atomic<uintptr_t> write_begin = 0;
    std::atomic<uintptr_t> write_end = 0;
    std::atomic<uint32_t> word_before_write = 0;
    /// That write is this race if it changes the bytes from `suspect_value`.
    std::optional<Race> suspect;
    uint64_t suspect_value = 0;

    std::array<std::pair<uintptr_t, Stamps::Page*>, 1024> recent_pages{};

    [[nodiscard]] bool has_on_stack(uintptr_t address) const {
        return stack_limit <= address && address < stack_top.load(std::memory_order_relaxed);
    }
};

class RaceWatch {
public:
    /// `mappings` are those on the region's device, in the order of their addresses there.
    RaceWatch(const Directive& region, std::vector<MappingPointer> mappings);

    /// Returns the calling thread's, or null if the launch has too many threads.
    Runner* own_runner();
    /// Begins a new moment on one of the runner's tracks.
    Moment next_moment(Runner& runner, size_t depth);

    void check(Runner& runner, const Accessor& accessor, Moment now, const Access& access);
    /// Tells the watch that the runner's last access has been made.
    void settle(Runner& runner);
    /// The runner's stack below `frame` holds nothing, so its next use is a new variable.
    void forget_stack(Runner& runner, uintptr_t frame);

    /// Follows the memory that the region itself allocates.
    void add_block(Span bytes);
    void remove_block(uintptr_t begin);
    [[nodiscard]] bool is_in_block(uintptr_t address);

    /// Adds what the region did to mapped memory.
    void add_touches(Footprint& footprint);

private:
    static constexpr size_t max_runners = (size_t{1} << track_bits) / Runner::track_count;

    [[nodiscard]] const Mapping* mapping_at(uintptr_t address) const;
    bool is_followed(Runner& runner, uintptr_t address);
    Stamps::Page* page_for(Runner& runner, uintptr_t address);
    bool has_been_written(const Runner& runner, const Runner::Race& race);
    void compare_values(Runner& runner, const Runner::Race& race);
    bool count_repeat(const Runner::Race& race);
    void report_race(const Runner::Race& race);
    void note_limit();
    [[nodiscard]] uintptr_t pc_of(const Stamp& stamp) const;

    Directive region_;
    std::vector<MappingPointer> mappings_;
    uintptr_t image_ = 0;
    Span image_data_;
    Stamps stamps_;
    std::atomic<int> waits_left_ = 16;
    std::atomic<bool> has_noted_limit_ = false;

    /// It protects the members below, except that the first `runner_count_` runners may be read.
    SpinLock lock_;
    std::array<std::unique_ptr<Runner>, max_runners> runners_;
    std::atomic<size_t> runner_count_ = 0;
    std::map<uintptr_t, uintptr_t> blocks_;
    std::atomic<bool> has_blocks_ = false;
    std::map<std::pair<uintptr_t, uintptr_t>, uint64_t*> tallies_;
};

/// The line of a region's access.
Location access_location(const Directive& region, uintptr_t pc, bool writes, bool is_atomic);

} // namespace offload::agent::openmp::races
