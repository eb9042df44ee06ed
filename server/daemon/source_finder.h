// A program gives its runtime only text. This finds the user's files that the text came from.
#pragma once

#include "server/base/files.h"
#include "server/base/text.h"

namespace offload::server {

struct SearchPlaces {
    /// The files that breakpoints or the command line name. They are preferred if several files
    /// have the same text.
    Strings named;
    /// Searched in order, with their subdirectories.
    std::vector<Path> directories;
    /// Those of `named` that a breakpoint or --select names.
    Strings breakpoint_files;
    Path working_directory;
};

/// A part of the program's text that was found in a file, ignoring white space at its ends.
struct Match {
    size_t begin = 0;
    size_t end = 0;
    Path file;
    size_t line = 1; ///< The file's line at `begin`.
};

/// Drops byte order marks and a terminating NUL, and turns CRLF into LF.
std::string normalise(std::string text);
/// The file's normalised text; empty if it cannot be read, or is too large to be anyone's source.
std::string read_source(const Path& file);

/// Whether the name's ending is one that only kernel files have.
bool is_opencl_file(const Path& file);
/// Whether the name's ending is that of a language in which host programs are written.
bool is_host_file(const Path& file);
/// Whether the name's ending is that of any file that may hold kernel text.
bool is_source_file(const Path& file);
/// Whether one of `names`, as a user would give it, means this file.
bool is_named(const Path& file, const Strings& names);
/// Whether one of `names` is what the saved copy of a kernel in `text` would be called.
bool names_a_kernel(const Strings& names, std::string_view text);

/// The files in which a program's text may be, the likeliest first.
std::vector<Path> candidate_files(const SearchPlaces& places);
/// The files that are in normalised `text` exactly as they are, in order and without overlap.
std::vector<Match> find_sources(const std::string& text, const SearchPlaces& places,
                                const std::vector<Path>& candidates);

} // namespace offload::server
