#pragma once

#include "gdb-plugin/gdb/breakpoints.h"

#include <map>
#include <set>

namespace offload::plugin {

/// Breakpoints on lines and functions whose code has been unloaded without gdb's taking them out.
/// gdb would write to the freed memory, and would not plant them in new code at the same address.
///
/// Their stale locations are disabled until gdb next looks the breakpoint up. One with no other
/// location is disabled whole, or a failed look-up would disable it for good; at a stop the user
/// sees it enabled, and may disable it.
class Parked {
public:
    /// Takes out the locations that `is_stale` picks. Runs commands.
    void park(const std::function<bool(const gdb::Trap&)>& is_stale);
    /// Puts back the locations that `is_sound` picks, which is all after a look-up. Runs commands.
    void restore(const std::function<bool(const gdb::Trap&)>& is_sound);

    void show_enabled();
    /// Runs commands.
    void hide_again();

private:
    struct Entry {
        bool held = false; ///< Disabled whole, by us.
        std::set<uint64_t> stale;
        std::set<uint64_t> disabled_by_user;
    };
    std::map<int, Entry> entries_;
    bool shown_ = false;
};

} // namespace offload::plugin
