// Finds the files of text that a program has altered: it may have dropped comments, white space and
// #include lines, pasted one file into another, or taken only some of a file's functions.
#pragma once

#include "server/daemon/placement.h"
#include "server/daemon/source_finder.h"

namespace offload::server {

/// Places the kernel files that breakpoints name, if all their code is in the text. They thereby
/// win over an exact match, such as the stripped copy in a build's folder.
void place_files_with_breakpoints(Placement& placement, const SearchPlaces& places,
                                  const std::vector<Path>& candidates);
/// Places whatever the candidates hold of the code that has no place yet.
void place_altered_files(Placement& placement, const SearchPlaces& places,
                         const std::vector<Path>& candidates);

} // namespace offload::server
