#include "server/base/imports.h"

#include <map>
#include <span>
#include <sys/mman.h>

namespace offload {

namespace {

using ChooseTarget = std::function<const void*(std::string_view symbol, bool is_in_data)>;

bool redirect_relocations(const link_map& library, const ChooseTarget& choose) {
    constexpr uintptr_t page = 4096;
    std::map<Elf64_Sxword, Elf64_Xword> tags;
    for (const Elf64_Dyn* tag = library.l_ld; tag->d_tag != DT_NULL; ++tag) {
        tags[tag->d_tag] = tag->d_un.d_val;
    }
    const auto* symbols = reinterpret_cast<const Elf64_Sym*>(tags[DT_SYMTAB]);
    const auto* names = reinterpret_cast<const char*>(tags[DT_STRTAB]);
    bool found = false;
    for (const auto& [table, size] : {std::pair{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}}) {
        for (const Elf64_Rela& relocation :
             std::span(reinterpret_cast<const Elf64_Rela*>(tags[table]),
                       tags[size] / sizeof(Elf64_Rela))) {
            const uint64_t symbol = ELF64_R_SYM(relocation.r_info);
            const bool is_in_data = ELF64_R_TYPE(relocation.r_info) == R_X86_64_64;
            const void* address =
                symbol != 0 ? choose(names + symbols[symbol].st_name, is_in_data) : nullptr;
            if (address == nullptr) {
                continue;
            }
            const uintptr_t slot = library.l_addr + relocation.r_offset;
            mprotect(reinterpret_cast<void*>(slot / page * page), page, PROT_READ | PROT_WRITE);
            *reinterpret_cast<uintptr_t*>(slot) =
                reinterpret_cast<uintptr_t>(address) + relocation.r_addend;
            found = true;
        }
    }
    return found;
}

} // namespace

bool redirect_import(const link_map& library, std::string_view symbol, const void* address) {
    return redirect_relocations(
        library, [&](std::string_view name, bool) { return name == symbol ? address : nullptr; });
}

bool redirect_imports(const link_map& library,
                      const std::function<const void*(std::string_view symbol)>& choose) {
    // A pointer among the library's variables may since have been set to another function.
    return redirect_relocations(library, [&](std::string_view name, bool is_in_data) {
        return is_in_data ? nullptr : choose(name);
    });
}

bool needs_library(const link_map& object, std::string_view prefix) {
    const char* names = nullptr;
    for (const Elf64_Dyn* tag = object.l_ld; tag->d_tag != DT_NULL; ++tag) {
        names = tag->d_tag == DT_STRTAB ? reinterpret_cast<const char*>(tag->d_un.d_ptr) : names;
    }
    for (const Elf64_Dyn* tag = object.l_ld; tag->d_tag != DT_NULL; ++tag) {
        if (tag->d_tag == DT_NEEDED &&
            std::string_view(names + tag->d_un.d_val).starts_with(prefix)) {
            return true;
        }
    }
    return false;
}

} // namespace offload
