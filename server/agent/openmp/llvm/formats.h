// Reads what a program registers with libomptarget, in the format of whichever clang built it.
#pragma once

#include "server/agent/openmp/llvm/abi.h"
#include "server/base/records.h"

#include <cstring>
#include <elf.h>
#include <optional>
#include <string_view>
#include <vector>

namespace offload::agent::openmp::llvm {

struct Entry {
    static constexpr uint32_t link = 0x1;
    static constexpr uint32_t states_requirements = 0x10;
    static constexpr uint64_t unified_shared_memory = 0x8;

    const void* address = nullptr;
    const char* name = nullptr;
    uint64_t size = 0; ///< 0 for a region.
    uint32_t flags = 0;
    uint64_t data = 0;
};

/// Returns nothing unless all of `table` is in the layout of `Stored`.
template <typename Stored, typename IsReadable>
std::optional<std::vector<Entry>> entries_as(std::string_view table, IsReadable is_readable) {
    if (table.size() % sizeof(Stored) != 0) {
        return std::nullopt;
    }
    std::vector<Entry> entries;
    for (size_t offset = 0; offset < table.size(); offset += sizeof(Stored)) {
        const auto stored = record_at<Stored>(table, offset);
        if constexpr (std::is_same_v<Stored, VersionedEntry>) {
            if (stored.zero != 0 || stored.version != 1) {
                return std::nullopt;
            }
            // CUDA's and HIP's entries share the table.
            if (stored.language != VersionedEntry::for_openmp) {
                continue;
            }
        }
        if (!is_readable(stored.name)) {
            return std::nullopt;
        }
        entries.push_back({stored.address, stored.name, stored.size, stored.flags, stored.data});
    }
    return entries;
}

/// Returns nothing if the layout is unknown. `is_readable` says whether a pointer can be a name.
template <typename IsReadable>
std::optional<std::vector<Entry>> read_entries(std::string_view table, IsReadable is_readable) {
    auto entries = entries_as<VersionedEntry>(table, is_readable);
    return entries ? entries : entries_as<ShortEntry>(table, is_readable);
}

/// Takes off the wrapper that older compilers leave around an image. Returns an empty view if the
/// wrapper cannot be read.
inline std::string_view unwrap(std::string_view image) {
    struct Header {
        uint32_t magic, version;
        uint64_t size, contents_offset;
    };
    struct Contents {
        uint64_t kinds, strings_offset, string_count, offset, size;
    };
    const auto header = record_at<Header>(image, 0);
    if (header.magic != 0xad10ff10) {
        return image;
    }
    const auto contents = record_at<Contents>(image, header.contents_offset);
    return header.version == 1 && contents.offset <= image.size()
               ? image.substr(contents.offset, contents.size)
               : std::string_view();
}

inline bool is_for_cpu(std::string_view image) {
    const auto header = record_at<Elf64_Ehdr>(image, 0);
    return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_X86_64;
}

} // namespace offload::agent::openmp::llvm
