#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

namespace offload::server {

/// The frame slots in which unoptimised `code` keeps a loop's counters, outermost first. They are
/// the nameless ones that it sets from the slot `iteration`. Fewer than `count` if it has none.
std::vector<int64_t> find_counters(std::string_view code, int64_t iteration,
                                   const std::set<int64_t>& named, size_t count);

} // namespace offload::server
