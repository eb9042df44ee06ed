#include "server/agent/openmp/llvm/allocator.h"

#include "server/agent/openmp/checks/arena.h"
#include "server/agent/openmp/next.h"

#include <link.h>
#include <span>
#include <utility>

namespace offload::agent::openmp::llvm {

namespace {

thread_local uint64_t expected = 0;

void* allocate(size_t size) {
    const uintptr_t block =
        size != 0 && size == expected ? Arena::instance()->allocate(std::exchange(expected, 0)) : 0;
    return block != 0 ? reinterpret_cast<void*>(block) : std::malloc(size);
}

void release(void* block) {
    const auto address = reinterpret_cast<uintptr_t>(block);
    if (!Arena::instance()->holds(address) || !Arena::instance()->release(address)) {
        std::free(block);
    }
}

/// Redirects one library's calls, by its table of addresses. The rest of the program keeps malloc.
bool redirect() {
    Dl_info info{};
    link_map* library = nullptr;
    if (Arena::instance() == nullptr ||
        dladdr1(reinterpret_cast<void*>(runtime_function<void()>("__tgt_register_lib")), &info,
                reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP) == 0) {
        return false;
    }
    std::map<Elf64_Sxword, Elf64_Xword> tags;
    for (const Elf64_Dyn* tag = library->l_ld; tag->d_tag != DT_NULL; ++tag) {
        tags[tag->d_tag] = tag->d_un.d_val;
    }
    std::map<std::string_view, uintptr_t> slots;
    for (const auto& [table, size] : {std::pair{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}}) {
        for (const Elf64_Rela& relocation :
             std::span(reinterpret_cast<const Elf64_Rela*>(tags[table]),
                       tags[size] / sizeof(Elf64_Rela))) {
            const Elf64_Sym& symbol =
                reinterpret_cast<const Elf64_Sym*>(tags[DT_SYMTAB])[ELF64_R_SYM(relocation.r_info)];
            if (const auto type = ELF64_R_TYPE(relocation.r_info);
                type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) {
                slots[reinterpret_cast<const char*>(tags[DT_STRTAB] + symbol.st_name)] =
                    library->l_addr + relocation.r_offset;
            }
        }
    }
    if (!slots.contains("malloc") || !slots.contains("free")) {
        debugger::remark("regions' accesses were not checked, since this libomptarget allocates in "
                         "an unknown way.");
        return false;
    }
    for (const auto& [name, function] : {std::pair{"free", reinterpret_cast<void*>(release)},
                                         {"malloc", reinterpret_cast<void*>(allocate)}}) {
        set_open(pages_of({slots[name], slots[name] + 1}), true);
        *reinterpret_cast<void**>(slots[name]) = function;
    }
    return true;
}

} // namespace

void expect_allocation(uint64_t size) {
    if (size != 0) {
        static const bool redirected = redirect();
        size = redirected ? size : 0;
    }
    expected = size;
}

} // namespace offload::agent::openmp::llvm
