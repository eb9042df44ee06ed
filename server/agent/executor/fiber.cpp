#include "server/agent/executor/fiber.h"

#include "server/common/error.h"
#include "server/common/kernel_interface.h"

#include <algorithm>
#include <cstring>
#include <sys/mman.h>

extern "C" {
void offload_start_below_host();
void offload_start_alone();
}

namespace offload::agent {

namespace {

constexpr size_t page = 4096;
/// For libm, printf, signal handlers, and functions that the user calls from gdb.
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
    const InitialFrame frame{.r13 = argument,
                             .r12 = function,
                             .rbx = host,
                             .pc =
                                 host != nullptr ? offload_start_below_host : offload_start_alone};
    stack_pointer_ = stack_top - sizeof frame;
    std::memcpy(stack_pointer_, &frame, sizeof frame);
}

StackPool::~StackPool() {
    if (memory_ != nullptr) {
        munmap(memory_, stride_ * count_);
    }
}

void StackPool::reserve(size_t count, size_t bytes) {
    const size_t stride = ((bytes + headroom) / page + 2) * page;
    if (count <= count_ && stride <= stride_) {
        return;
    }
    count = std::max(count, stride <= stride_ ? count_ : 0);
    free_.reserve(count);
    void* memory = mmap(nullptr, stride * count, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) {
        throw_errno("there is no room for the stacks of " + std::to_string(count) + " work-items");
    }
    madvise(memory, stride * count, MADV_NOHUGEPAGE);
    if (memory_ != nullptr) {
        munmap(memory_, stride_ * count_);
    }
    memory_ = static_cast<std::byte*>(memory);
    stride_ = stride;
    count_ = count;
    used_ = 0;
    free_.clear();
}

std::byte* StackPool::take() {
    if (free_.empty()) {
        std::byte* bottom = memory_ + (used_++ * stride_);
        mprotect(bottom, page, PROT_NONE);
        // Staggered, so that the tops do not all compete for one cache set.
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

} // namespace offload::agent
