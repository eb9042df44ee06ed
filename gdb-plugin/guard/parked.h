#pragma once

#include "gdb-plugin/gdb/breakpoints.h"

#include <map>
#include <set>

namespace offload::plugin {

/// Looks after breakpoints on lines and functions whose code has been unloaded without gdb taking
/// them out. gdb would write to the freed memory, and would not insert them into new code at the
/// same address.
///
/// We park such a breakpoint by disabling its stale locations until gdb next looks it up. If it has
/// no other location, we disable the whole breakpoint, because a failed look-up would otherwise
/// disable it for good. At each stop it is shown as enabled, so that the user can still disable it.
class Parked {
public:
    /// Disables the locations that `is_stale` picks. Runs commands.
    void park(const std::function<bool(const gdb::Trap&)>& is_stale);
    /// Enables the locations that `is_sound` picks. After gdb has looked the breakpoints up again,
    /// all locations are sound. Runs commands.
    void restore(const std::function<bool(const gdb::Trap&)>& is_sound);

    /// Enables the breakpoints that we have disabled as a whole, for the user to see at a stop.
    void show_enabled();
    /// Undoes `show_enabled` before the program resumes. Runs commands.
    void hide_again();

private:
    struct Entry {
        bool held = false; ///< We have disabled the whole breakpoint.
        std::set<uint64_t> stale;
        std::set<uint64_t> disabled_by_user;
    };
    std::map<int, Entry> entries_;
    bool shown_ = false;
};

} // namespace offload::plugin
