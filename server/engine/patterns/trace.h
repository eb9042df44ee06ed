#pragma once

#include "server/contracts/work_item.h"
#include "server/engine/patterns/tally.h"

#include <bitset>
#include <deque>
#include <functional>

namespace offload::engine::patterns {

/// Turns the addresses that one access of the source has used into tallies.
///
/// Work-items run one after another here, while a device runs 32 of them in step. So a traced
/// kernel writes its addresses to a table, with a column (a lane) for each work-item and a row for
/// each time that it makes the access. A row is then what a device would have requested at once.
class Trace {
public:
    using FindArea = std::function<const Area&(uint64_t address)>;

    Trace(const TracedAccess& access, TraceTable& table, const WorkItemIds& ids,
          FindArea find_area);

    /// Empties the table, and assigns it to the 32 work-items that include the running one.
    void begin_turn();
    /// Makes room in the running work-item's lane.
    void drain_lane() { drain(ids_.local_index % trace_lanes); }
    /// Adds all that the table holds to the tallies.
    void flush();
    [[nodiscard]] const std::deque<Tally>& tallies() const { return tallies_; }

private:
    struct Stretch {
        int64_t begin = 0;
        int64_t end = 0;
    };

    /// The lanes' addresses relative to the first lane's. Most requests have the shape of the one
    /// before.
    struct Shape {
        Lanes lanes = 0;
        Lanes neighbours = 0;
        uint64_t count = 0;
        Row distances{};
        int64_t lowest = 0;
        int64_t highest = 0;
        /// The bytes that it touches, counted from the first lane's. They may overlap.
        std::array<Stretch, trace_lanes> stretches;
        size_t stretch_count = 0;
        std::array<Strides::Constant, trace_lanes> strides;
        size_t stride_count = 0;
        /// The costs that are known for this shape, by the alignment of the first lane's address.
        std::bitset<bank_count * bank_bytes> known;
        std::array<Cost, bank_count * bank_bytes> costs;
    };

    [[nodiscard]] Row* rows() const { return reinterpret_cast<Row*>(table_.rows); }
    Tally& tally_at(uint64_t address);
    void flush_rows();
    void flush_with_avx2();
    void drain(size_t lane);
    void flush_diverged(uint32_t from, const std::array<uint32_t, trace_lanes>& counts);
    /// Returns false, and does nothing, if only some of the lanes have just entered the loop.
    bool take(const Row& row, Lanes lanes);
    /// Takes the lanes that reach into `area`, and then the others.
    bool take_apart(const Row& row, Lanes lanes, const Area& area);
    bool fit_shape(const Row& row, Lanes lanes);
    bool learn_shape(const Row& row, Lanes lanes);
    const Cost& cost_at(Tally& tally, uint64_t offset);
    void follow_iterations(Tally& tally, const Row& row, Lanes lanes);
    void compare_groups();

    const TracedAccess& access_;
    TraceTable& table_;
    const WorkItemIds& ids_;
    FindArea find_area_;
    std::deque<Tally> tallies_;
    Tally* tally_ = nullptr;
    Shape shape_;
    CostModel model_;

    uint64_t set_ = 0;        ///< Which 32 work-items of the group the table holds.
    Lanes neighbours_ = 0;    ///< The lanes whose next lane is their neighbour in dimension 0.
    std::vector<Row> latest_; ///< Each work-item's previous address, kept across barriers.
    Row drained_{};           ///< The last address that was drained from a lane; 0 for none.
    /// For groups that are one work-item wide: each item's first address, and in which group.
    std::vector<std::pair<uint64_t, std::array<uint64_t, 3>>> firsts_;
};

} // namespace offload::engine::patterns
