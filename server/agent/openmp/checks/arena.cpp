#include "server/agent/openmp/checks/arena.h"

#include "server/agent/session/log.h"

#include <atomic>
#include <cstring>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace offload::agent::openmp {

namespace {
/// The runtime's own allocator aligns blocks like this.
constexpr uint64_t alignment = 16;
constexpr uint64_t least_gap = uint64_t{1} << 20;
/// It stays null in a program that needs no arena.
std::atomic<const Arena*> created = nullptr;
} // namespace

const char* readable_at(uintptr_t address) {
    const Arena* arena = created;
    const bool inside = arena != nullptr && arena->holds(address);
    return reinterpret_cast<const char*>(address + (inside ? arena->distance_to_twin() : 0));
}

void set_open(Span pages, bool open) {
    page_watch::set_rights(pages, open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

Arena* Arena::instance() {
    static Arena* const arena = []() -> Arena* {
        const Descriptor file(memfd_create("gdb-offload-device", MFD_CLOEXEC));
        rlimit limit{};
        getrlimit(RLIMIT_FSIZE, &limit);
        const auto view = [&] {
            return mmap(nullptr, bytes, PROT_NONE, MAP_SHARED | MAP_NORESERVE, file.get(), 0);
        };
        void* first =
            limit.rlim_cur >= bytes && ftruncate(file.get(), bytes) == 0 ? view() : MAP_FAILED;
        void* twin = first != MAP_FAILED ? view() : MAP_FAILED;
        if (twin == MAP_FAILED) {
            note("regions' accesses were not checked, for want of address space. Lift `ulimit -v` "
                 "and `ulimit -f`.");
            return nullptr;
        }
        // The twin must be the higher mapping. Its distance becomes the base of the GS segment,
        // which cannot be negative.
        if (std::less()(twin, first)) {
            std::swap(first, twin);
        }
        mprotect(twin, bytes, PROT_READ | PROT_WRITE);
        for (void* memory : {first, twin}) {
            madvise(memory, bytes, MADV_DONTDUMP);
        }
        auto* made =
            new Arena(reinterpret_cast<uintptr_t>(first), reinterpret_cast<uintptr_t>(twin));
        created = made;
        return made;
    }();
    return arena;
}

uintptr_t Arena::allocate(uint64_t size) {
    const auto blocks = blocks_.lock();
    uintptr_t& next = blocks->next = std::max(blocks->next, begin_);
    const uint64_t length = pages_of({0, size}).end;
    const uint64_t gap = std::max(least_gap, length);
    // We reuse addresses as late as possible, so that a use of a released block faults.
    for (int laps = 0; laps < 2 && size < bytes;) {
        const Span pages{next + gap, next + gap + length};
        const auto neighbour = blocks->pages.lower_bound(next);
        if (!holds(pages.end + gap)) {
            next = begin_;
            ++laps;
        } else if (neighbour != blocks->pages.end() && neighbour->second.begin < pages.end + gap) {
            next = neighbour->second.end;
        } else {
            if (mprotect(reinterpret_cast<void*>(pages.begin), length, PROT_READ | PROT_WRITE) !=
                0) {
                break;
            }
            next = pages.end + gap;
            const uintptr_t block = (pages.end - size) / alignment * alignment;
            std::memset(reinterpret_cast<void*>(block), unwritten_byte, size);
            blocks->pages[block] = pages;
            return block;
        }
    }
    note("some device memory did not fit in the checker's, and accesses to it were not checked.");
    return 0;
}

bool Arena::release(uintptr_t block) {
    const auto blocks = blocks_.lock();
    if (const auto node = blocks->pages.extract(block)) {
        set_open(node.mapped(), false);
        madvise(reinterpret_cast<void*>(node.mapped().begin + distance_to_twin()),
                node.mapped().size(), MADV_REMOVE);
    }
    return holds(block);
}

} // namespace offload::agent::openmp
