#pragma once

#include "server/daemon/cache.h"
#include "server/daemon/source_finder.h"

namespace offload::server {

struct MappedSource {
    std::string text; ///< With #line directives that name the files.
    Strings files;
    /// The one of `files` that was saved under its first kernel's name, if any.
    std::string generated;
};

/// Adds #line directives that assign each line of a program's text to a file. That is the user's
/// own file if it is found, and otherwise a copy in the cache. The copy of an embedded header is
/// called `header_name`.
MappedSource map_source(const std::string& text, const SearchPlaces& places, const Cache& cache,
                        const std::string& header_name = {});

} // namespace offload::server
