#include "server/agent/page_watch/system_call.h"

#include "server/agent/page_watch/pages.h"
#include "server/agent/page_watch/signals.h"

#include <climits>
#include <linux/futex.h>
#include <span>
#include <sys/uio.h>

namespace offload::agent::page_watch {

namespace {

bool is_among(long number, std::initializer_list<long> numbers) {
    return std::ranges::find(numbers, number) != numbers.end();
}

uint64_t futex_operation(uint64_t argument) {
    return argument & static_cast<uint32_t>(FUTEX_CMD_MASK);
}

} // namespace

SystemCall::SystemCall(const siginfo_t& info, mcontext_t& machine)
    : number_(info.si_syscall), arguments_{static_cast<uint64_t>(machine.gregs[REG_RDI]),
                                           static_cast<uint64_t>(machine.gregs[REG_RSI]),
                                           static_cast<uint64_t>(machine.gregs[REG_RDX]),
                                           static_cast<uint64_t>(machine.gregs[REG_R10])},
      machine_(machine) {}

bool SystemCall::is_plain() const {
    switch (number_) {
    case SYS_mmap:
        return (arguments_[3] & (MAP_FIXED | MAP_SHARED)) == 0;
    case SYS_brk:
        return arguments_[0] == 0 || arguments_[0] >= static_cast<uint64_t>(syscall(SYS_brk, 0));
    case SYS_futex:
        return futex_operation(arguments_[1]) == FUTEX_WAIT ||
               futex_operation(arguments_[1]) == FUTEX_WAIT_BITSET;
    default:
        return is_among(
            number_,
            {SYS_read,      SYS_write,       SYS_pread64,       SYS_pwrite64,        SYS_readv,
             SYS_writev,    SYS_recvfrom,    SYS_sendto,        SYS_openat,          SYS_close,
             SYS_lseek,     SYS_fstat,       SYS_newfstatat,    SYS_ioctl,           SYS_nanosleep,
             SYS_getrusage, SYS_sched_yield, SYS_clock_gettime, SYS_clock_nanosleep, SYS_getpid,
             SYS_gettid,    SYS_getrandom,   SYS_poll});
    }
}

std::optional<uintptr_t> SystemCall::woken_futex() const {
    return number_ == SYS_futex && futex_operation(arguments_[1]) == FUTEX_WAKE
               ? std::optional(arguments_[0])
               : std::nullopt;
}

std::optional<Span> SystemCall::unmapped() const {
    return number_ == SYS_munmap
               ? std::optional(pages_of({arguments_[0], arguments_[0] + arguments_[1]}))
               : std::nullopt;
}

bool SystemCall::any_buffer(bool (*test)(const Access&)) const {
    const bool fills = is_among(number_, {SYS_read, SYS_pread64, SYS_recvfrom, SYS_readv});
    const auto passes = [&](uintptr_t begin, uint64_t size) {
        return test({{begin, begin + size}, fills, pc_of(machine_), true});
    };
    if (!is_among(number_, {SYS_readv, SYS_writev})) {
        return (fills || is_among(number_, {SYS_write, SYS_pwrite64, SYS_sendto})) &&
               passes(arguments_[1], arguments_[2]);
    }
    const std::span pieces(reinterpret_cast<const iovec*>(arguments_[1]),
                           std::min<uint64_t>(arguments_[2], IOV_MAX));
    return std::ranges::any_of(pieces, [&](const iovec& piece) {
        return is_readable(reinterpret_cast<uintptr_t>(&piece)) &&
               is_readable(reinterpret_cast<uintptr_t>(&piece.iov_len)) &&
               passes(reinterpret_cast<uintptr_t>(piece.iov_base), piece.iov_len);
    });
}

void SystemCall::repeat() const {
    constexpr greg_t instruction_bytes = 2;
    machine_.gregs[REG_RAX] = number_;
    machine_.gregs[REG_RIP] -= instruction_bytes;
}

void SystemCall::repeat_at(void (*stub)()) const {
    // The address to return to goes below the red zone.
    constexpr greg_t red_zone = 128;
    greg_t& sp = machine_.gregs[REG_RSP];
    sp -= red_zone + greg_t{sizeof(greg_t)};
    *reinterpret_cast<greg_t*>(sp) = machine_.gregs[REG_RIP];
    machine_.gregs[REG_RAX] = number_;
    machine_.gregs[REG_RIP] = reinterpret_cast<greg_t>(stub);
}

} // namespace offload::agent::page_watch
