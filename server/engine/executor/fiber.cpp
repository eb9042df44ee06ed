#include "server/engine/executor/fiber.h"

#include "server/base/error.h"
#include "server/base/files.h"
#include "server/base/text.h"
#include "server/contracts/kernel_interface.h"

#include <algorithm>
#include <new>
#include <sys/mman.h>

extern "C" {
void offload_start_below_host();
void offload_start_alone();
}

namespace offload::engine {

namespace {

constexpr size_t page = 4096;
/// Each stack has this much extra room for libm, printf, signal handlers, and functions that the
/// user calls from gdb.
constexpr size_t headroom = size_t{256} << 10;

/// What offload_switch pops.
struct InitialFrame {
    uint64_t r15 = 0;
    uint64_t r14 = 0;
    void* r13 = nullptr;
    Fiber::Function r12 = nullptr;
    const HostFrame* rbx = nullptr;
    uint64_t rbp = 0;
    void (*pc)() = nullptr;
};

} // namespace

void Fiber::start(std::byte* stack_top, Function function, void* argument, const HostFrame* host) {
    stack_.reuse(stack_top - headroom, headroom);
    // Building the frame elsewhere and copying it would stall the processor at every work-item.
    stack_pointer_ = new (stack_top - sizeof(InitialFrame))
        InitialFrame{.r13 = argument,
                     .r12 = function,
                     .rbx = host,
                     .pc = host != nullptr ? offload_start_below_host : offload_start_alone};
}

size_t StackPool::most_stacks() {
    constexpr uint64_t default_limit = 65530;
    static const uint64_t limit =
        parse_number(trim(try_read_file("/proc/sys/vm/max_map_count").value_or("")))
            .value_or(default_limit);
    // A stack and the protected page below it are two mappings. Two thirds of all mappings are left
    // to the program.
    return limit / 3 / 2;
}

StackPool::~StackPool() {
    keep_at_most(0);
}

void StackPool::keep_at_most(size_t count) {
    if (count_ > count) {
        munmap(memory_, stride_ * count_);
        memory_ = nullptr;
        stride_ = count_ = used_ = 0;
        free_.clear();
    }
}

void StackPool::reserve(size_t count, size_t bytes) {
    size_t stride = ((bytes + headroom) / page + 2) * page;
    if (count <= count_ && stride <= stride_) {
        return;
    }
    // The pool keeps its old size as well, so that two kernels that alternate do not rebuild it
    // each time.
    if (constexpr size_t modest = 4 * headroom; std::max(stride, stride_) <= modest) {
        stride = std::max(stride, stride_);
        count = std::max(count, count_);
    }
    keep_at_most(0);
    free_.reserve(count);
    const std::string stacks = "the stacks of " + count_of(count, "work-item");
    const auto refuse = [&] {
        throw Error("the process has too many mappings to add " + stacks +
                    "; raise vm.max_map_count with sysctl");
    };
    // Trying would use up every mapping for a moment, and another thread's mmap might then fail.
    if (count > 3 * most_stacks()) {
        refuse();
    }
    void* memory = mmap(nullptr, stride * count, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) {
        throw_errno("there is no room for " + stacks);
    }
    madvise(memory, stride * count, MADV_NOHUGEPAGE);
    memory_ = static_cast<std::byte*>(memory);
    stride_ = stride;
    count_ = count;
    // The pages are protected now, because a launch that has begun can no longer be left to the
    // vendor.
    for (size_t index = 0; index < count; ++index) {
        if (mprotect(memory_ + (index * stride), page, PROT_NONE) != 0) {
            keep_at_most(0);
            refuse();
        }
    }
}

std::byte* StackPool::take() {
    if (free_.empty()) {
        std::byte* bottom = memory_ + (used_++ * stride_);
        // The tops are staggered, so that they do not all compete for one cache set.
        return bottom + stride_ - (64 * (used_ % (page / 64)));
    }
    std::byte* top = free_.back();
    free_.pop_back();
    return top;
}

void StackPool::reserve_frames(size_t bytes) {
    if (bytes > frames_.size()) {
        frame_memory_ = Pages<std::byte>(bytes + frame_alignment, false);
        const uintptr_t gap = -reinterpret_cast<uintptr_t>(frame_memory_.data()) % frame_alignment;
        frames_ = {&frame_memory_[gap], bytes};
    }
}

bool StackPool::holds(uintptr_t address) const {
    return address - reinterpret_cast<uintptr_t>(memory_) < stride_ * count_ ||
           address - reinterpret_cast<uintptr_t>(frames_.data()) < frames_.size();
}

} // namespace offload::engine
