#pragma once

#include "server/base/span.h"

#include <string>
#include <vector>

namespace offload {

/// This process's mappings, as they were when it was made.
class MemoryMap {
public:
    struct Mapping {
        Span span;
        bool readable = false;
        bool writable = false;
        bool ordinary = false; ///< Private data: not code, and not a device's.
        bool shared = false;   ///< Another process, a device or the system may have it too.
        std::string file;      ///< Without its directory.
        std::string path;
    };

    MemoryMap();
    /// The one that `span` begins in, if all of the span is mapped alike.
    [[nodiscard]] const Mapping* find(Span span) const;
    /// Whether another process or the system works with this one through memory, as MPI's ranks and
    /// io_uring do. Such partners can also reach into this process's private memory at any time.
    [[nodiscard]] bool has_partner() const;

private:
    std::vector<Mapping> mappings_;
};

} // namespace offload
