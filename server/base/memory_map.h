#pragma once

#include "server/base/span.h"

#include <string>
#include <vector>

namespace offload {

/// A snapshot of this process's memory mappings, taken by the constructor.
class MemoryMap {
public:
    struct Mapping {
        Span span;
        bool readable = false;
        bool writable = false;
        bool ordinary = false; ///< It is private, writable data, and not code or a device's memory.
        bool shared = false;   ///< Another process, a device or the system may have it too.
        std::string file;      ///< The file's name without its directory.
        std::string path;
    };

    MemoryMap();
    /// Returns the mapping in which `span` begins. Returns null unless the whole span is mapped
    /// with the same rights.
    [[nodiscard]] const Mapping* find(Span span) const;
    /// Whether this process shares writable memory with another process or the kernel, as MPI's
    /// ranks and io_uring do. Such a partner may also access this process's private memory at any
    /// time.
    [[nodiscard]] bool has_partner() const;

private:
    std::vector<Mapping> mappings_;
};

} // namespace offload
