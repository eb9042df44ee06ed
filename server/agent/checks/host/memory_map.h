#pragma once

#include "server/agent/checks/model/stamp.h"

#include <string>
#include <vector>

namespace offload::agent::checks {

/// This process's mappings, as they were when it was made.
class MemoryMap {
public:
    struct Mapping {
        Span span;
        bool readable = false;
        bool writable = false;
        bool ordinary = false; ///< Private data: not code, and not a device's.
        std::string file;      ///< Without its directory.
    };

    MemoryMap();
    /// The one that `span` begins in, if all of the span is mapped alike.
    [[nodiscard]] const Mapping* find(Span span) const;

private:
    std::vector<Mapping> mappings_;
};

} // namespace offload::agent::checks
