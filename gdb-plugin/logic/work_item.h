#pragma once

#include "server/contracts/finding.h"

namespace offload::plugin {

using Triple = std::array<uint64_t, 3>;

struct WorkItem {
    std::string kernel;
    Triple global_id{};
    Triple local_id{};
    Triple group_id{};
    Triple global_size{};
    Triple local_size{};
    Triple global_offset{};
    std::optional<uint32_t> sub_group;
    std::optional<uint32_t> lane; ///< Its place in the sub-group.
};

/// Parses "5", "5,2" or "(5, 2, 0)". Missing coordinates are 0. Throws Error for other text.
Triple parse_id(const std::string& text);
/// The line that follows each stop in a kernel.
std::string describe(const WorkItem& item);

} // namespace offload::plugin
