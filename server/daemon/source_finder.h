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
/// The files that normalised `text` was put together from, in order and without overlap.
std::vector<Match> find_sources(const std::string& text, const SearchPlaces& places);

} // namespace offload::server
