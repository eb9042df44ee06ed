// The words and lines with which findings name commands and buffers.
#pragma once

#include "server/engine/context/reporter.h"
#include "server/engine/memory/buffer.h"

#include <span>

namespace offload::engine {

/// The id of the work-item with the index `item` in a work-group.
Size3 global_id_in(const Range& range, uint64_t group_index, uint64_t item);
/// Whether one of the launch's asynchronous copies made the stamped access.
bool is_by_copy(const Command& launch, Stamp stamp);
/// The line of the earlier access that `conflict` records.
Location location_of(const Command& command, const Conflict& conflict, Reporter& reporter);
/// The line that created the buffer.
Location creation_of(const Buffer& buffer, std::string role, Reporter& reporter);
/// Where the buffer was freed, if it was, and where it was created.
std::vector<Location> life_of(const Buffer& buffer, const std::string& name, Reporter& reporter);
/// As in "launch 3 (blur)", or else the name of the API call.
std::string title_of(const Command& command);
/// As in "pixel (3,0) of picture".
std::string name_of_pixel(std::span<const int32_t> position, const std::string& image);
const char* verb(bool writes);

} // namespace offload::engine
