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
    std::vector<Location> locations; ///< Those in the program.
    bool in_other_inferiors = false;

    [[nodiscard]] bool is_code() const { return kind == Kind::code || kind == Kind::hardware_code; }
    [[nodiscard]] bool is_pending() const { return locations.empty() && !in_other_inferiors; }
};

std::vector<Breakpoint> breakpoints();
std::optional<Breakpoint> find_breakpoint(int number);
/// Whether a location such as "k.cl:12" names any code now.
bool resolves(const std::string& location);
/// Where a breakpoint on that line would go.
std::vector<uint64_t> addresses_of(const std::string& file, int line);
/// A breakpoint that the user can list and delete. It prints nothing, and stops if `stops`, which
/// gets its number, says so. Returns that number.
int break_if(const std::string& function, std::function<bool(int)> stops);
void set_enabled(int number, bool enabled);
/// False if the Python API does not know the breakpoint, as with dprintf.
bool set_location_enabled(int number, uint64_t address, bool enabled);
/// Makes it the selected thread's alone, or every thread's. Returns false if it is so already.
bool confine(int number, bool confined);
void delete_breakpoint(int number);

/// What a breakpoint has besides its place.
struct Settings {
    std::string command; ///< The one that makes its kind: tbreak, hbreak, rwatch and so on.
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

/// Like `break` or `tbreak` without a condition, for when those commands are ours. Returns its
/// number.
int break_at(const std::string& location, bool temporary, int thread);

/// A row of gdb's own table. Unlike the Python API, that has dprintf and gdb's internal
/// breakpoints.
struct Trap {
    int number = 0; ///< Positive for the user's.
    std::string type;
    bool enabled = false;
    uint64_t address = 0;
    bool location_enabled = false; ///< Whatever the breakpoint as a whole is.
    std::string id; ///< As `enable` takes it: "3", or "3.1" for one of several locations.
    bool in_other_inferior = false; ///< Its address is then left out.
};
/// Leaves out gdb's internal breakpoints in other inferiors. Runs a command.
std::vector<Trap> traps();

/// A breakpoint of ours that the user does not see. It stops if `action` returns true.
class Hook {
public:
    /// In each inferior that has the function.
    Hook(const std::string& function, std::function<bool()> action);
    /// In the selected inferior alone.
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
