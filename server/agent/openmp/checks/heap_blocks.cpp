#include "server/agent/openmp/checks/heap_blocks.h"

#include "server/agent/openmp/common/hooks.h"
#include "server/agent/page_watch/pages.h"
#include "server/agent/page_watch/signals.h"
#include "server/base/shared.h"
#include "server/base/text.h"

#include <dlfcn.h>
#include <malloc.h>
#include <set>

namespace offload::agent::openmp {

namespace {

// The wrappers of malloc and free must not lock or allocate. So each address has one fixed entry in
// a table, and a block is forgotten when another takes its entry. An entry holds the rest of the
// address, and the size.
constexpr uint64_t block_alignment = 16;
constexpr uint64_t block_entries = uint64_t{1} << 20;
constexpr uint64_t size_limit = uint64_t{1} << 40;
std::atomic<uint64_t>* block_table = nullptr;

std::atomic<uint64_t>& entry_for(uintptr_t block) {
    return block_table[block / block_alignment % block_entries];
}

uint64_t tag_of(uintptr_t block) {
    return block / block_alignment / block_entries * size_limit;
}

/// Returns 0 unless a block is known to begin there.
uint64_t size_of_block(uintptr_t block) {
    const uint64_t size = entry_for(block).load(std::memory_order_relaxed) - tag_of(block);
    return size < size_limit && block % block_alignment == 0 ? size : 0;
}

void* remember_block(void* block, size_t size) {
    if (const auto address = reinterpret_cast<uintptr_t>(block);
        address != 0 && size < size_limit) {
        entry_for(address).store(tag_of(address) + size, std::memory_order_relaxed);
    }
    return block;
}

void* forget_block(void* block) {
    if (const auto address = reinterpret_cast<uintptr_t>(block); size_of_block(address) != 0) {
        entry_for(address).store(0, std::memory_order_relaxed);
    }
    return block;
}

/// Guards against a block that was freed unseen, by comparing with the size in malloc's own header.
bool is_still_allocated(Span block) {
    constexpr uint64_t flags = 7;
    constexpr uint64_t has_own_pages = 2;
    const uintptr_t at = block.begin - sizeof(uint64_t);
    const uint64_t header =
        page_watch::is_readable(at) ? *reinterpret_cast<const uint64_t*>(at) : 0;
    return (header & ~flags) - block.size() <=
           ((header & has_own_pages) != 0 ? 2 * page_watch::page_size : 4 * block_alignment);
}

/// The runtimes' own blocks are of no interest, and the agent may free those of the C library.
Hooks heap_hooks(bool remembers) {
    Hooks hooks;
    hooks.add("free", +[](void* block) { std::free(forget_block(block)); });
    // A program that asks for the rounded size may use all of it.
    hooks.add(
        "malloc_usable_size", +[](void* block) { return malloc_usable_size(forget_block(block)); });
    if (!remembers) {
        hooks.add(
            "realloc",
            +[](void* block, size_t size) { return std::realloc(forget_block(block), size); });
        return hooks;
    }
    hooks.add("malloc", +[](size_t size) { return remember_block(std::malloc(size), size); });
    hooks.add(
        "calloc", +[](size_t count, size_t size) {
            return remember_block(std::calloc(count, size), count * size);
        });
    hooks.add(
        "realloc", +[](void* block, size_t size) {
            return remember_block(std::realloc(forget_block(block), size), size);
        });
    hooks.add(
        "aligned_alloc", +[](size_t alignment, size_t size) {
            return remember_block(std::aligned_alloc(alignment, size), size);
        });
    hooks.add(
        "posix_memalign", +[](void** block, size_t alignment, size_t size) {
            const int error = posix_memalign(block, alignment, size);
            remember_block(error == 0 ? *block : nullptr, size);
            return error;
        });
    return hooks;
}

uint64_t objects_ever_loaded() {
    uint64_t count = 0;
    dl_iterate_phdr(
        [](dl_phdr_info* info, size_t, void* result) {
            *static_cast<uint64_t*>(result) = info->dlpi_adds;
            return 1;
        },
        &count);
    return count;
}

struct FollowedObjects {
    uint64_t ever_loaded = 0;
    std::set<std::pair<std::string, uintptr_t>> objects;
};

} // namespace

void follow_heap(bool is_just_loaded) {
    constexpr size_t table_bytes = block_entries * sizeof(uint64_t);
    // Another allocator may free blocks in ways that we do not know.
    static const bool is_glibcs =
        page_watch::is_in_c_library(reinterpret_cast<uintptr_t>(dlsym(RTLD_DEFAULT, "malloc")));
    static void* const table = mmap(nullptr, table_bytes, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    static auto& shared = lasting<Shared<FollowedObjects>>();
    const auto followed = shared.lock();
    if (const uint64_t count = objects_ever_loaded();
        !is_glibcs || table == MAP_FAILED || std::exchange(followed->ever_loaded, count) == count) {
        return;
    }
    block_table = static_cast<std::atomic<uint64_t>*>(table);
    for (const link_map* object : host_objects()) {
        if (!followed->objects.emplace(object->l_name, object->l_addr).second ||
            is_openmp_runtime(*object)) {
            continue;
        }
        heap_hooks(!contains(object->l_name, "/libc.so")).install_in(*object);
        if (!is_just_loaded) {
            madvise(table, table_bytes, MADV_DONTNEED);
        }
    }
}

std::optional<Span> heap_block_holding(uintptr_t address, uintptr_t base, uint64_t reach) {
    if (block_table == nullptr) {
        return std::nullopt;
    }
    Span block{base, base + size_of_block(base)};
    for (uintptr_t begin = address / block_alignment * block_alignment;
         !block.holds(address) && address - begin <= reach && begin != 0;
         begin -= block_alignment) {
        block = {begin, begin + size_of_block(begin)};
        if (block.size() != 0) {
            break;
        }
    }
    return block.holds(address) && is_still_allocated(block) ? std::optional(block) : std::nullopt;
}

} // namespace offload::agent::openmp
