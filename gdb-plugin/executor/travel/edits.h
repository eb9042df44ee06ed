#pragma once

#include "gdb-plugin/executor/group/group.h"

namespace offload::plugin {

/// Tells the engine what the user changes at a stop, so that a second run can do the same.
class Edits {
public:
    Edits(const Agent& agent, const Group& group);

    void on_stop();
    void on_process_end() { copied_for_ = 0; }
    /// Says, once, if a change of the user's cannot be undone or made again exactly.
    void warn();

private:
    void record(const gdb::Extent& extent);
    void on_function_call(bool begins);
    bool recall(Edit& edit) const;

    const Agent& agent_;
    const Group& group_;
    /// gdb tells of a change only afterwards, so we copy the launch's memory at its first stop.
    std::map<uint64_t, std::string> copies_;
    uint64_t copied_for_ = 0; ///< The TimelineState's `first_item` at that time.
    std::set<std::string> warnings_;
    std::optional<ModuleClock> clock_before_call_;
};

} // namespace offload::plugin
