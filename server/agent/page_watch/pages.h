#pragma once

#include "server/base/span.h"

#include <cerrno>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace offload::agent::page_watch {

constexpr uint64_t page_size = 4096;
constexpr int all_rights = PROT_READ | PROT_WRITE;

/// The pages that hold any of the bytes.
inline Span pages_of(Span bytes) {
    return {bytes.begin / page_size * page_size,
            (bytes.end + page_size - 1) / page_size * page_size};
}

inline Span page_of(uintptr_t address) {
    return pages_of({address, address + 1});
}

inline void set_rights(Span pages, int rights) {
    mprotect(reinterpret_cast<void*>(pages.begin), pages.size(), rights);
}

/// Tests an address without faulting, by passing its page as the mask of an invalid sigprocmask
/// call. Linux reads the mask first, and fails with EFAULT if it cannot.
inline bool is_readable(uintptr_t address) {
    constexpr size_t mask_bytes = 8;
    return syscall(SYS_rt_sigprocmask, -1, page_of(address).begin, nullptr, mask_bytes) != 0 &&
           errno != EFAULT;
}

} // namespace offload::agent::page_watch
