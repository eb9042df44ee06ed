// The versions of LLVM's offload runtime whose interface gdb-offload knows.
#pragma once

#include "server/base/text.h"

namespace offload::llvm_versions {

constexpr uint64_t oldest = 16;
/// Older runtimes do not report their mappings to an OMPT tool, so they cannot be checked.
constexpr uint64_t oldest_checked = 18;
constexpr uint64_t newest = 22;
constexpr const char* fix = "build it with clang 19 to 22";

/// Returns 19 for "libomptarget.so.19.1", and 0 if the name has no version.
inline uint64_t of_library(std::string_view path) {
    const Strings parts = split(path.substr(path.rfind('/') + 1), ".");
    return parts.size() > 2 && parts[0] == "libomptarget" ? parse_number(parts[2]).value_or(0) : 0;
}

inline bool is_unknown(uint64_t version) {
    return version != 0 && (version < oldest || version > newest);
}

} // namespace offload::llvm_versions
