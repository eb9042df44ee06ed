#pragma once

#include <algorithm>
#include <cstdint>
#include <link.h>
#include <span>

namespace offload {

/// The executable or shared library that holds an address.
struct LoadedObject {
    const char* name = ""; ///< Empty for the executable, and if there is no such object.
    uintptr_t bias = 0;
    uintptr_t begin = UINTPTR_MAX; ///< The object's writable data lies between `begin` and `end`.
    uintptr_t end = 0;
};

/// This is faster than dladdr, because it searches no symbol table.
inline LoadedObject object_at(uintptr_t address) {
    struct Search {
        uintptr_t address;
        LoadedObject found;
    } search{address, {}};
    dl_iterate_phdr(
        [](dl_phdr_info* info, size_t, void* data) {
            auto& search = *static_cast<Search*>(data);
            LoadedObject object{.name = info->dlpi_name, .bias = info->dlpi_addr};
            bool holds = false;
            for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
                const uintptr_t begin = info->dlpi_addr + segment.p_vaddr;
                if (segment.p_type != PT_LOAD) {
                    continue;
                }
                holds |= search.address - begin < segment.p_memsz;
                if ((segment.p_flags & PF_W) != 0) {
                    object.begin = std::min(object.begin, begin);
                    object.end = begin + segment.p_memsz;
                }
            }
            search.found = holds ? object : search.found;
            return holds ? 1 : 0;
        },
        &search);
    return search.found;
}

} // namespace offload
