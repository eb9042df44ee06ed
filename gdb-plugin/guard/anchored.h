#pragma once

#include "gdb-plugin/gdb/breakpoints.h"
#include "gdb-plugin/guard/modules.h"

#include <list>

namespace offload::plugin {

/// Looks after watchpoints, and breakpoints on addresses, in code or data that can be unloaded. gdb
/// cannot move these to a new address. So we delete each one at the unload, and create it again
/// with the same settings at the next load.
class Anchored {
public:
    explicit Anchored(const Modules& modules) : modules_(modules) {}

    /// Notes where a new watchpoint's expression points, while its frame is still selected.
    void note_created(int number);
    /// Finds the anchors of breakpoints that have none yet.
    void find_anchors();
    /// Called while gdb frees an object file. A watchpoint that outlived its symbols would crash
    /// gdb 13.
    void set_aside_watchpoints_in(const std::string& object);
    /// Disables the breakpoints in all libraries while one is being unloaded. Otherwise gdb 18
    /// would insert them into the unmapped memory.
    void suspend_in_libraries();
    void set_aside_unloaded();
    /// Creates again the entries whose code or data has been loaded again. Runs commands.
    void bring_back();

private:
    struct Entry {
        int number = 0;
        bool watch = false;
        std::string spec;
        gdb::Extent extent;
        std::optional<Anchor> anchor;
        bool suspended = false;
        gdb::Settings settings;
    };
    void set_aside(const std::function<bool(const Entry&)>& is_unloaded);
    static std::optional<std::string> place_for(const Entry& entry, uint64_t address);

    const Modules& modules_;
    std::list<Entry> live_;
    std::list<Entry> waiting_;
};

} // namespace offload::plugin
