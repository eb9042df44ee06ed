#pragma once

#include "gdb-plugin/executor/state/timeline.h"
#include "gdb-plugin/gdb/breakpoints.h"

namespace offload::plugin {

/// The memory that each watchpoint covered when it was set. gdb does not tell, and by now the
/// expression may name other memory, or none.
class WatchedMemory {
public:
    struct Watched {
        gdb::Extent extent;
        std::function<std::string()> format;
    };

    explicit WatchedMemory(const Agent& agent);
    /// Returns nothing if the watchpoint's expression is not in memory.
    [[nodiscard]] std::optional<Watched> find(const gdb::Breakpoint& watchpoint) const;

private:
    std::map<int, Watched> at_creation_;
};

/// The user's breakpoints and watchpoints, for the length of one errand. They are disabled
/// meanwhile, and the engine looks for them in gdb's place.
class StopPoints {
public:
    /// Enters them in the errand, and says which of them cannot stop it.
    StopPoints(const Agent& agent, const Timeline& timeline, const WatchedMemory& memory,
               Errand& errand);

    /// gdb deletes a watchpoint on a variable if it wakes while that variable's frame is gone. This
    /// sets those again whose frames have come back.
    void restore_watchpoints();
    /// Shows the change as gdb does when it runs backwards, unless the condition is false.
    [[nodiscard]] bool show_watchpoint(int number) const;

private:
    struct Watch {
        gdb::Breakpoint watchpoint;
        gdb::Settings settings;
        uint64_t address = 0;
        std::function<std::string()> format;
        std::string later_value;
    };

    void add_breakpoint(const gdb::Breakpoint& breakpoint, Errand& errand);
    void add_watchpoint(const gdb::Breakpoint& watchpoint, const WatchedMemory& memory,
                        Errand& errand);
    void test(size_t index, const gdb::Breakpoint& breakpoint);

    const Agent& agent_;
    const Timeline& timeline_;
    std::map<size_t, gdb::Hook> tests_; ///< By the breakpoint's index in the errand.
    std::set<size_t> tried_to_compile_;
    std::map<int, Watch> watches_;
};

} // namespace offload::plugin
