// gdb's own options, which our command passes on.
#pragma once

#include "server/base/files.h"
#include "server/base/text.h"

namespace offload::client {

struct GdbOption {
    std::string name; ///< Its full name, without dashes.
    bool takes_value = false;
};

/// Looks a word such as "-p", "--pid=5" or "-bat" up as gdb does: one dash or two will do, and so
/// will any abbreviation that fits only one option.
std::optional<GdbOption> find_gdb_option(const std::string& word);

/// Whether `options` has the option of this full name, in any spelling.
bool has_gdb_option(const Strings& options, const std::string& name);
/// Whether gdb is to speak its machine interface, MI, on standard output.
bool speaks_mi(const Strings& options);
/// Whether the options leave gdb something to do without a program on the command line.
bool gdb_needs_no_program(const Strings& options);

/// Removes each -cd from `options`, and returns the directory that gdb would have gone to. The path
/// is empty if there is none.
Path take_gdb_directory(Strings& options);

/// gdb takes `PROGRAM CORE` and `PROGRAM PID`, but we pass whatever follows the program on to it.
/// If `arguments`, which end `words`, begin with a core file or with a process of that very
/// program, this returns `words` with -c or -p before the program. Otherwise it returns them
/// unchanged.
Strings with_target_as_option(const Strings& words, const Strings& arguments, Strings options);

} // namespace offload::client
