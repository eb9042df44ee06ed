#pragma once

#include "gdb-plugin/gdb/gdb.h"

namespace offload::gdb {

struct Location {
    uint64_t address = 0;
    bool enabled = true;
    Place place;
};

/// One of the user's breakpoints or watchpoints, as it is now.
struct Breakpoint {
    enum class Kind : uint8_t { code, hardware_code, watch, other };
    int number = 0;
    Kind kind = Kind::other;
    std::string spec; ///< What the user gave: a location with any condition, or an expression.
    std::string condition;
    bool enabled = true;
    bool scripted = false; ///< A Python method decides whether it stops.
    int hits = 0;
    std::vector<Location> locations; ///< Leaves out the locations in other inferiors.
    bool in_other_inferiors = false;
    int ignore_count = 0;
    int thread = 0; ///< The only thread in which it stops, or 0.

    [[nodiscard]] bool is_code() const { return kind == Kind::code || kind == Kind::hardware_code; }
    [[nodiscard]] bool is_pending() const { return locations.empty() && !in_other_inferiors; }
};

std::vector<Breakpoint> breakpoints();
std::optional<Breakpoint> find_breakpoint(int number);
/// Whether a location such as "k.cl:12" names any code now.
bool resolves(const std::string& location);
/// Where a breakpoint on that line would go.
std::vector<uint64_t> addresses_of(const std::string& file, int line);
/// Sets a silent breakpoint that the user can list and delete, and returns its number. At each hit,
/// `stops` gets that number and decides whether the program stops.
int break_if(const std::string& function, std::function<bool(int)> stops);
void set_enabled(int number, bool enabled);
/// Returns false if the Python API does not list the breakpoint, as with a dprintf.
bool set_location_enabled(int number, uint64_t address, bool enabled);
/// Restricts the breakpoint to the selected thread, or lifts the restriction. Returns whether that
/// changed anything.
bool confine_to_thread(int number, bool confined);
void delete_breakpoint(int number);

/// Everything but the location that is needed to create a breakpoint again.
struct Settings {
    std::string command; ///< The command that creates it, such as tbreak or rwatch.
    std::string condition;
    std::string commands;
    int ignore_count = 0;
    int thread = 0;
    bool silent = false;
    bool enabled = true;
};
Settings settings_of(int number);
/// Makes a breakpoint at `place` and returns its number. Runs a command.
int create_breakpoint(const std::string& place, const Settings& settings);

/// Does what `break` or `tbreak` does without a condition, and returns the breakpoint's number. It
/// is needed where we have replaced those commands.
int break_at(const std::string& location, bool temporary, int thread);

/// One row of gdb's breakpoint table. Unlike the Python API, the table also lists each dprintf and
/// gdb's internal breakpoints.
struct Trap {
    int number = 0; ///< Positive if the breakpoint is the user's.
    std::string type;
    bool enabled = false;
    uint64_t address = 0;
    bool location_enabled = false; ///< Can be true while the breakpoint is disabled.
    std::string id; ///< As `enable` takes it: "3", or "3.1" for one of several locations.
    bool in_other_inferior = false; ///< If so, `address` is 0.
};
/// Leaves out gdb's internal breakpoints in other inferiors. Runs a command.
std::vector<Trap> traps();

/// A breakpoint of ours that the user does not see. It stops if `action` returns true.
class Hook {
public:
    /// Breaks in every inferior that has the function.
    Hook(const std::string& function, std::function<bool()> action);
    /// Breaks only in the selected inferior.
    Hook(uint64_t address, std::function<bool()> action);
    Hook(const Hook&) = delete;
    Hook& operator=(const Hook&) = delete;
    ~Hook();

    void disable();
    [[nodiscard]] int number() const;

private:
    struct Object;
    std::unique_ptr<Object> object_;
};

} // namespace offload::gdb
