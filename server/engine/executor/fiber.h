#pragma once

#include "server/base/pages.h"
#include "server/engine/context/run_context.h"
#include "server/engine/executor/sanitized_stack.h"

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

extern "C" {
void offload_switch(void** save, void* resume);
void offload_switch_alike(void** save, void* resume);
}

namespace offload::engine {

/// A suspended flow of control. The switch is written by hand, where Boost.Context would otherwise
/// do, because its unwind information has to lead gdb from a work-item to the host's frames.
class Fiber {
public:
    using Function = void (*)(void*);

    /// Stands for the calling thread's own stack.
    static Fiber of_this_thread() {
        Fiber fiber;
        fiber.stack_.adopt_threads();
        return fiber;
    }
    /// Prepares to call `function`, which must not return. `host` may be null.
    void start(std::byte* stack_top, Function function, void* argument, const HostFrame* host);
    /// A fiber's function must call this before anything else.
    static void arrive() { SanitizedStack::arrive(nullptr); }
    /// Suspends the caller into this object, and resumes `other`.
    void switch_to(const Fiber& other) { switch_by<offload_switch>(other); }
    /// The processor predicts this switch better if `other` was suspended by the very same calls.
    void switch_to_alike(const Fiber& other) { switch_by<offload_switch_alike>(other); }
    /// Resumes `other`, and ends this fiber.
    void leave_for(const Fiber& other) {
        other.stack_.approach(nullptr);
        offload_switch(&stack_pointer_, other.stack_pointer_);
    }
    /// Its frames and saved registers, while it is suspended.
    [[nodiscard]] std::string_view contents(const std::byte* stack_top) const {
        return {static_cast<const char*>(stack_pointer_), reinterpret_cast<const char*>(stack_top)};
    }

private:
    template <auto Switch> [[gnu::always_inline]] void switch_by(const Fiber& other) {
        void* saved = nullptr;
        other.stack_.approach(&saved);
        Switch(&stack_pointer_, other.stack_pointer_);
        SanitizedStack::arrive(saved);
    }

    void* stack_pointer_ = nullptr;
    [[no_unique_address]] SanitizedStack stack_;
};

/// Stacks, each with a protected page below it to catch overflows. Only the pages that are touched
/// cost memory.
class StackPool {
public:
    StackPool() = default;
    StackPool(const StackPool&) = delete;
    StackPool& operator=(const StackPool&) = delete;
    ~StackPool();

    /// How many stacks all threads of one launch may have together, given Linux's limit on
    /// mappings.
    static size_t most_stacks();

    /// Makes room for `count` work-items that each need `bytes` for the kernel's frames. Throws
    /// Error if it cannot.
    void reserve(size_t count, size_t bytes);
    /// Gives all stacks back to the system if there are more than `count`. None may be in use.
    void keep_at_most(size_t count);
    /// The top of a stack. The last one given back is taken first.
    std::byte* take();
    void give_back(std::byte* top) { free_.push_back(top); }
    /// Hands the stacks out in the same order as at first. None may be in use.
    void start_afresh() {
        used_ = 0;
        free_.clear();
    }
    [[nodiscard]] MemoryExtent extent() const {
        return {reinterpret_cast<uintptr_t>(memory_), stride_ * count_};
    }
    /// Makes room for the private memory of work-items that share one stack.
    void reserve_frames(size_t bytes);
    [[nodiscard]] std::byte* frames() const { return frames_.data(); }
    [[nodiscard]] bool holds(uintptr_t address) const;

private:
    std::byte* memory_ = nullptr;
    size_t stride_ = 0;
    size_t count_ = 0;
    size_t used_ = 0;
    std::vector<std::byte*> free_;
    Pages<std::byte> frame_memory_;
    std::span<std::byte> frames_;
};

} // namespace offload::engine
