#pragma once

#include "server/daemon/cache.h"
#include "server/daemon/source_finder.h"

namespace offload::server {

struct MappedSource {
    std::string text; ///< With #line directives that name the files.
    Strings files;
};

/// Gives every line of a program's text a file: the user's own, or else a copy in the cache.
MappedSource map_source(const std::string& text, const SearchPlaces& places, const Cache& cache);

} // namespace offload::server
