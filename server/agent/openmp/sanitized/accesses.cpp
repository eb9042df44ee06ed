// Takes the calls by which a region's instrumented code announces its accesses.
#include "server/agent/openmp/sanitized/real.h"

#include <cstring>

namespace offload::agent::openmp::sanitized {

namespace {

void announce_access(const volatile void* address, size_t size, uintptr_t pc, bool writes,
                     bool is_atomic = false) {
    const auto begin = reinterpret_cast<uintptr_t>(address);
    if (Task* task = Task::running(); task != nullptr && size != 0) {
        task->access({{begin, begin + size}, pc, writes, is_atomic});
    }
}

template <size_t Size, bool Writes> void on_region_access(const void* address) {
    const auto begin = reinterpret_cast<uintptr_t>(address);
    if (Task* task = Task::running()) {
        task->access({{begin, begin + Size},
                      OFFLOAD_CALLER,
                      Writes,
                      false,
                      *static_cast<const uintptr_t*>(__builtin_frame_address(0))});
    }
}

void* on_region_copy(void* to, const void* from, size_t size) {
    announce_access(from, size, OFFLOAD_CALLER, false);
    announce_access(to, size, OFFLOAD_CALLER, true);
    std::memmove(to, from, size);
    with_task([](Task& task) { task.settle(); });
    return to;
}

void* on_region_fill(void* to, int byte, size_t size) {
    announce_access(to, size, OFFLOAD_CALLER, true);
    std::memset(to, byte, size);
    with_task([](Task& task) { task.settle(); });
    return to;
}

/// A race between two writes may be reported late. gdb can show it only in a live frame.
void on_function_exit() {
    with_task([](Task& task) { task.settle(); });
    real<"__tsan_func_exit">();
}

template <size_t Size> void add_sized_hooks(Hooks& hooks) {
    for (const std::string prefix : {"__tsan_", "__tsan_unaligned_"}) {
        hooks.add(prefix + "read" + std::to_string(Size), on_region_access<Size, false>);
        hooks.add(prefix + "write" + std::to_string(Size), on_region_access<Size, true>);
    }
}

enum class AtomicUse : uint8_t { load, store, update };

/// Checks the atomic operation that the thread makes while this lives.
class AtomicAccess {
public:
    AtomicAccess(const void* address, size_t size, uintptr_t pc, AtomicUse use, bool orders)
        : address_(reinterpret_cast<uintptr_t>(address)),
          acquires_(orders && use != AtomicUse::store) {
        announce_access(address, size, pc, use != AtomicUse::load, true);
        if (task_ != nullptr && use == AtomicUse::update) {
            task_->take_ticket();
        }
        if (task_ != nullptr && orders && use != AtomicUse::load) {
            task_->release(task_->launch().locks.at(address_));
        }
    }
    AtomicAccess(const AtomicAccess&) = delete;
    AtomicAccess& operator=(const AtomicAccess&) = delete;
    ~AtomicAccess() {
        if (races::Channel* channel =
                task_ != nullptr && acquires_ ? task_->launch().locks.find(address_) : nullptr) {
            task_->acquire_for_thread(*channel);
        }
    }

private:
    Task* task_ = Task::running();
    uintptr_t address_;
    bool acquires_;
};

template <typename Value, bool HasFences> struct Atomics {
    using Reference = std::atomic_ref<Value>;

    static AtomicAccess check(Value* address, uintptr_t pc, AtomicUse use, int order) {
        return {address, sizeof(Value), pc, use, HasFences || order != __ATOMIC_RELAXED};
    }

    static Value load(Value* address, int order) {
        const AtomicAccess access = check(address, OFFLOAD_CALLER, AtomicUse::load, order);
        return Reference(*address).load();
    }

    static void store(Value* address, Value value, int order) {
        const AtomicAccess access = check(address, OFFLOAD_CALLER, AtomicUse::store, order);
        Reference(*address).store(value);
    }

    template <typename Combine> static Value update(Value* address, Value operand, int order) {
        const AtomicAccess access = check(address, OFFLOAD_CALLER, AtomicUse::update, order);
        Value old = Reference(*address).load();
        while (!Reference(*address).compare_exchange_weak(
            old, static_cast<Value>(Combine()(old, operand)))) {
        }
        return old;
    }

    static Value swap_if_equal(Value* address, Value expected, Value value, int order, int if_not) {
        const AtomicAccess access =
            check(address, OFFLOAD_CALLER, AtomicUse::update, order | if_not);
        Reference(*address).compare_exchange_strong(expected, value);
        return expected;
    }

    static void add_to(Hooks& hooks) {
        const auto replace = [](Value, Value operand) { return operand; };
        const auto nand = [](Value old, Value operand) { return ~(old & operand); };
        const std::string prefix = "__tsan_atomic" + std::to_string(8 * sizeof(Value)) + "_";
        hooks.add(prefix + "load", load);
        hooks.add(prefix + "store", store);
        hooks.add(prefix + "compare_exchange_val", swap_if_equal);
        hooks.add(prefix + "exchange", update<decltype(replace)>);
        hooks.add(prefix + "fetch_add", update<std::plus<>>);
        hooks.add(prefix + "fetch_sub", update<std::minus<>>);
        hooks.add(prefix + "fetch_and", update<std::bit_and<>>);
        hooks.add(prefix + "fetch_or", update<std::bit_or<>>);
        hooks.add(prefix + "fetch_xor", update<std::bit_xor<>>);
        hooks.add(prefix + "fetch_nand", update<decltype(nand)>);
    }
};

template <typename... Values> void add_atomic_hooks(Hooks& hooks, bool has_fences) {
    ((has_fences ? Atomics<Values, true>::add_to(hooks) : Atomics<Values, false>::add_to(hooks)),
     ...);
}

void* follow_block(void* block, size_t size) {
    const auto begin = reinterpret_cast<uintptr_t>(block);
    if (Task* task = Task::running(); task != nullptr && block != nullptr) {
        task->launch().watch.add_block({begin, begin + size});
    }
    return block;
}

void* drop_block(void* block) {
    with_task([&](Task& task) {
        task.settle();
        task.launch().watch.remove_block(reinterpret_cast<uintptr_t>(block));
    });
    return block;
}

} // namespace

void add_access_hooks(Hooks& hooks, bool has_fences) {
    add_sized_hooks<1>(hooks);
    add_sized_hooks<2>(hooks);
    add_sized_hooks<4>(hooks);
    add_sized_hooks<8>(hooks);
    add_sized_hooks<16>(hooks);
    add_atomic_hooks<uint8_t, uint16_t, uint32_t, uint64_t>(hooks, has_fences);
    for (const std::string prefix : {"", "__tsan_"}) {
        hooks.add(prefix + "memcpy", on_region_copy);
        hooks.add(prefix + "memmove", on_region_copy);
        hooks.add(prefix + "memset", on_region_fill);
    }
    hooks.add("__tsan_func_exit", on_function_exit);
    hooks.add("__tsan_vptr_read", on_region_access<sizeof(void*), false>);
    hooks.add("__tsan_vptr_update", on_region_access<sizeof(void*), true>);
    hooks.add("malloc", +[](size_t size) { return follow_block(std::malloc(size), size); });
    hooks.add(
        "calloc", +[](size_t count, size_t size) {
            return follow_block(std::calloc(count, size), count * size);
        });
    hooks.add(
        "realloc", +[](void* block, size_t size) {
            return follow_block(std::realloc(drop_block(block), size), size);
        });
    hooks.add("free", +[](void* block) { std::free(drop_block(block)); });
}

} // namespace offload::agent::openmp::sanitized
