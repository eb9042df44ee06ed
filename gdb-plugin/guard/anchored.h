#pragma once

#include "gdb-plugin/gdb/breakpoints.h"
#include "gdb-plugin/guard/modules.h"

#include <list>

namespace offload::plugin {

/// Breakpoints on addresses, and watchpoints, in code or data that can be unloaded. gdb cannot move
/// them, so each is deleted at the unload and made again, with its settings, at the next load.
class Anchored {
public:
    explicit Anchored(const Modules& modules) : modules_(modules) {}

    /// Notes where a new watchpoint's expression points, while its frame is still selected.
    void note_created(int number);
    /// Finds the anchors of breakpoints that have none yet.
    void survey();
    /// Called as gdb frees the object file: a watchpoint would outlive its symbols and crash
    /// gdb 13.
    void take_watchpoints_in(const std::string& object);
    /// For the length of any library's unloading: gdb 18 would plant them in the unmapped memory.
    void suspend_in_libraries();
    void take_unloaded();
    /// Runs commands.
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
    void take(const std::function<bool(const Entry&)>& is_going);
    static std::optional<std::string> place_for(const Entry& entry, uint64_t address);

    const Modules& modules_;
    std::list<Entry> live_;
    std::list<Entry> waiting_;
};

} // namespace offload::plugin
