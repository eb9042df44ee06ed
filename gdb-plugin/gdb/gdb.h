// gdb's Python API in plain C++. Only this folder sees pybind11. An error in gdb arrives as Error,
// and an Error thrown in a callback is shown as one line.
//
// Running any gdb command also runs the `commands` of the breakpoint that the program has just
// stopped at, so a stop handler must not run one while those are waiting. That is why some
// functions here say "Runs a command".
#pragma once

#include "server/base/error.h"
#include "server/base/text.h"

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

namespace offload::gdb {

void execute(const std::string& command);
/// Runs a command and returns its output instead of printing it.
std::string capture(const std::string& command);
/// Does the work and discards whatever gdb prints during it. Runs a command.
void quietly(const std::function<void()>& work);
void print(const std::string& text);
/// Prints one line that starts with "gdb-offload: ".
void say(const std::string& text);

bool is_on(const std::string& setting);
std::string host_charset();
/// Whether the user has pressed Ctrl-C during our work. Each press is reported once.
bool take_interrupt();
/// Returns nothing if gdb cannot evaluate the expression in the selected frame.
std::optional<uint64_t> evaluate(const std::string& expression);

struct Extent {
    uint64_t address = 0;
    uint64_t size = 0;
};
/// Where a variable, a function or any other lvalue is, whatever the current language.
std::optional<Extent> extent_of(const std::string& expression);

// Inferiors. The plugin follows one of them, which we call the program. There may be others; for
// example, gdb-oneapi adds one for each GPU. When the program has no process, the next inferior to
// start one becomes the program.

int selected_inferior();
int program_inferior();
/// 0 if it is not running.
int program_process_id();
bool program_is_selected();
void make_selected_the_program();
size_t inferior_count();
/// Selects one of the program's threads for the duration of the work. This loses the selected
/// frame. The work is skipped if gdb has no thread to switch to, or none to come back to.
void with_program_selected(const std::function<void()>& work);

// The selected inferior.

/// 0 if it is not running.
int process_id();
int thread_id();
void select_thread(int id);
bool thread_is_running();
/// Whether gdb attached to its process, rather than starting it.
bool was_attached();
std::string program_path();
Strings object_files();
struct Library {
    std::string path;
    uint64_t code = 0; ///< Where its code starts.
    bool symbols_read = false;
};
/// Runs a command.
std::vector<Library> libraries();
std::string read_memory(uint64_t address, size_t size);
void write_memory(uint64_t address, const void* data, size_t size);

template <typename Value> Value read(uint64_t address) {
    Value value{};
    read_memory(address, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
}

template <typename Value> void write(uint64_t address, const Value& value) {
    write_memory(address, &value, sizeof value);
}

// Convenience variables.

using Triple = std::array<uint64_t, 3>;
void set_variable(const std::string& name, const std::optional<Triple>& value);
/// Makes the variable a reference to the three words at `address`. A breakpoint's condition then
/// sees their current values.
void bind_variable(const std::string& name, uint64_t address);

// Frames.

struct Place {
    std::string function;
    std::string file;
    int line = 0;
};

struct Frame {
    int level = 0;
    uint64_t pc = 0;
    std::string library;
    Place place;
    bool is_signal_handler = false; ///< The frame between a handler and the interrupted code.
};

Place place_of(uint64_t pc);
/// Where the function that holds `pc` starts.
uint64_t function_start(uint64_t pc);
/// Where the line table's entry for `pc` begins.
uint64_t line_start(uint64_t pc);
/// The shared library that holds `address`; empty if none does.
std::string library_at(uint64_t address);
uint64_t read_register(const std::string& name, int level = 0);
int selected_level();
/// Selects a frame, prints it, and tells any editor to go there. Runs a command.
void show_frame(int level);
std::string frame_architecture();
/// Visits frames from the innermost out until `visit` returns true, and returns that frame.
std::optional<Frame> find_frame(const std::function<bool(const Frame&)>& visit);

struct FrameLook {
    bool hidden = false;
    std::optional<Place> shown_as; ///< If it has no file, only the function is renamed.
    bool is_bare = false;          ///< It is shown without its address and library.
};
/// Changes how `bt` shows frames. Returns a function that turns the filter on or off. The filter is
/// off at first.
std::function<void(bool)> add_frame_filter(std::function<FrameLook(const Frame&)> look);

// Commands.

enum class Completion : uint8_t { none, location, expression, file };

struct CommandInfo {
    std::string name;
    std::string help;
    bool prefix = false;
    Completion completes = Completion::none;
    std::function<Strings()> candidates; ///< If set, the words to complete with.
};
void add_command(const CommandInfo& info, std::function<void(const std::string&)> action);
/// Lets `action` run before one of our own commands, with the same argument. If it returns true,
/// the command itself does not run.
void intercept_command(const std::string& name, std::function<bool(const std::string&)> action);
/// Runs `action` before one of gdb's own commands.
void before_command(const std::string& name, std::function<void()> action);
/// Runs `action` after one of gdb's own commands has succeeded.
void after_command(const std::string& name, std::function<void()> action);
/// Runs `action` when gdb is next idle, or waits for the program.
void run_later(std::function<void()> action);
/// Adds a convenience function without arguments, which the user calls as `$name()`.
void add_function(const std::string& name, const std::string& help,
                  std::function<uint64_t()> value);
/// Adds a command that only groups subcommands.
void add_prefix(const std::string& name, const std::string& help);

// Events.

struct Stop {
    std::vector<int> breakpoints; ///< All at this address, even if their condition is false.
    bool silent = false;          ///< The user asked for a stop without output.
    std::string signal;
};

// These events come from any inferior.
void on_stop(std::function<void(const Stop&)> handler);
void on_object_loaded(std::function<void(const std::string& file)> handler);
void on_inferior_added(std::function<void()> handler);

// These events come only from the program, though another inferior may be selected when they do.
void on_resume(std::function<void()> handler);
void on_process_end(std::function<void()> handler);
void on_object_freed(std::function<void(const std::string& file)> handler);

void on_breakpoint_created(std::function<void(int number)> handler);
void on_breakpoint_changed(std::function<void(int number)> handler);
void on_gdb_exit(std::function<void()> handler);

} // namespace offload::gdb
