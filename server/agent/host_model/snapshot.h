#pragma once

#include "server/base/span.h"

#include <functional>
#include <string>
#include <vector>

namespace offload::agent {

/// Copies of some of the host's memory, which show later what was written there. It needs no trap,
/// so it works in any program. Pages that cannot be read are left out.
class Snapshot {
public:
    static constexpr uint64_t max_bytes = uint64_t{8} << 20;

    /// Returns false if there was no room for all of it.
    bool add(Span span);
    /// Calls `visit` with each run of bytes that has changed, and forgets the copies.
    void take_changes(const std::function<void(Span)>& visit);

private:
    std::vector<Span> pieces_; ///< Each is within one page.
    std::string contents_;
};

} // namespace offload::agent
