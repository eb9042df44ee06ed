#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

namespace offload::server {

/// Finds the frame slots in which unoptimised `code` keeps a loop's counters, outermost first. They
/// are the slots that are not `named` and that the code computes from the slot `iteration`. Returns
/// at most `count` of them.
std::vector<int64_t> find_counters(std::string_view code, int64_t iteration,
                                   const std::set<int64_t>& named, size_t count);

} // namespace offload::server
