// Wraps the host's accesses and its tasks, to follow the directives that have `nowait`.
#include "server/agent/openmp/races/in_flight.h"
#include "server/agent/openmp/sanitized/build.h"
#include "server/agent/openmp/sanitized/real.h"
#include "server/base/shared.h"

#include <cstring>
#include <set>

namespace offload::agent::openmp::sanitized {

namespace {

namespace in_flight = races::in_flight;
using Dependences = std::vector<races::Dependence>;

void check_on_host(const void* address, size_t size, uintptr_t pc, bool writes) {
    const auto begin = reinterpret_cast<uintptr_t>(address);
    track([&] { in_flight::check_host_access({{begin, begin + size}, pc, writes}); });
}

/// ThreadSanitizer still gets the access, to find races within the host's code.
template <Symbol Name, size_t Size, bool Writes> void on_host_access(const void* address) {
    check_on_host(address, Size, OFFLOAD_CALLER, Writes);
    real<Name>(address, OFFLOAD_CALLER);
}

void check_range(const void* address, size_t size, uintptr_t pc, bool writes) {
    check_on_host(address, size, pc, writes);
    if (size != 0 && writes) {
        real<"__tsan_write_range_pc">(address, size, pc);
    } else if (size != 0) {
        real<"__tsan_read_range_pc">(address, size, pc);
    }
}

void* on_host_copy(void* to, const void* from, size_t size) {
    check_range(from, size, OFFLOAD_CALLER, false);
    check_range(to, size, OFFLOAD_CALLER, true);
    return std::memmove(to, from, size);
}

void* on_host_fill(void* to, int byte, size_t size) {
    check_range(to, size, OFFLOAD_CALLER, true);
    return std::memset(to, byte, size);
}

/// The target task that this thread has allocated, and is about to submit.
struct TargetTask {
    TaskRecord* record = nullptr;
    TaskRecord::Code* code = nullptr;
};
constinit thread_local TargetTask allocated_target;
constinit thread_local bool awaits_dependences = false;

/// Allocates an ordinary task, which unlike a target task can run on this thread.
TaskRecord* on_target_task_alloc(Word origin, int32_t thread, int32_t flags, size_t size,
                                 size_t shared_size, TaskRecord::Code* code) {
    allocated_target = {
        real<"__kmpc_omp_task_alloc", TaskRecord*>(origin, thread, flags, size, shared_size, code),
        code};
    return allocated_target.record;
}

/// What the tasks that the runtime has really deferred depend on.
struct DeferredDependences {
    std::set<uintptr_t> addresses;
    bool has_all_memory = false;
};

/// Whether a task can run now. Waiting for a task that is really deferred might never end.
bool runs_at_once(bool is_target, const Dependences& dependences) {
    static auto& shared = lasting<Shared<DeferredDependences>>();
    if (dependences.empty()) {
        return is_target;
    }
    const auto deferred = shared.lock();
    if (is_target && !deferred->has_all_memory &&
        std::ranges::none_of(dependences, [&](const races::Dependence& dependence) {
            return dependence.is_on_all_memory ? !deferred->addresses.empty()
                                               : deferred->addresses.contains(dependence.address);
        })) {
        return true;
    }
    for (const races::Dependence& dependence : dependences) {
        deferred->addresses.insert(dependence.address);
        deferred->has_all_memory |= dependence.is_on_all_memory;
    }
    return false;
}

int32_t on_host_task_with_dependences(Word origin, int32_t thread, TaskRecord* record,
                                      int32_t count, const DependItem* items, int32_t other_count,
                                      Word other_items) {
    const TargetTask target = std::exchange(allocated_target, {});
    const void* creator =
        target.record == record && target.code == record->code ? tied_host_task() : nullptr;
    Dependences dependences = dependences_in(count, items);
    if (!runs_at_once(creator != nullptr, dependences)) {
        // Whoever waits for this task waits for those too, so we stop following them.
        in_flight::note_wait(dependences);
        return count == 0 ? real<"__kmpc_omp_task", int32_t>(origin, thread, record)
                          : real<"__kmpc_omp_task_with_deps", int32_t>(
                                origin, thread, record, count, items, other_count, other_items);
    }
    // This is for tasks of code that we do not follow. libomp cannot nest such waits.
    if (count != 0 && !awaits_dependences) {
        real<"__kmpc_omp_wait_deps">(origin, thread, count, items, other_count, other_items);
    }
    const in_flight::Deferred deferred(std::move(dependences), creator);
    real<"__kmpc_omp_task_begin_if0">(origin, thread, record);
    record->code(thread, record);
    real<"__kmpc_omp_task_complete_if0">(origin, thread, record);
    return 0;
}

int32_t on_host_task(Word origin, int32_t thread, TaskRecord* record) {
    return on_host_task_with_dependences(origin, thread, record, 0, nullptr, 0, 0);
}

template <Symbol Name>
void on_host_wait(Word origin, Word thread, int32_t count, const DependItem* items, Word a, Word b,
                  Word c) {
    in_flight::note_wait(dependences_in(count, items));
    const bool outer = std::exchange(awaits_dependences, true);
    real<Name>(origin, thread, count, items, a, b, c);
    awaits_dependences = outer;
}

} // namespace

void add_host_hooks(Hooks& hooks) {
    hooks.add("__tsan_read1", on_host_access<"__tsan_read1_pc", 1, false>);
    hooks.add("__tsan_read2", on_host_access<"__tsan_read2_pc", 2, false>);
    hooks.add("__tsan_read4", on_host_access<"__tsan_read4_pc", 4, false>);
    hooks.add("__tsan_read8", on_host_access<"__tsan_read8_pc", 8, false>);
    hooks.add("__tsan_read16", on_host_access<"__tsan_read16_pc", 16, false>);
    hooks.add("__tsan_write1", on_host_access<"__tsan_write1_pc", 1, true>);
    hooks.add("__tsan_write2", on_host_access<"__tsan_write2_pc", 2, true>);
    hooks.add("__tsan_write4", on_host_access<"__tsan_write4_pc", 4, true>);
    hooks.add("__tsan_write8", on_host_access<"__tsan_write8_pc", 8, true>);
    hooks.add("__tsan_write16", on_host_access<"__tsan_write16_pc", 16, true>);
    hooks.add("__tsan_memcpy", on_host_copy);
    hooks.add("__tsan_memmove", on_host_copy);
    hooks.add("__tsan_memset", on_host_fill);

    hooks.add("__kmpc_omp_target_task_alloc", on_target_task_alloc);
    hooks.add("__kmpc_omp_task", on_host_task);
    hooks.add("__kmpc_omp_task_with_deps", on_host_task_with_dependences);
    hooks.add("__kmpc_omp_wait_deps", on_host_wait<"__kmpc_omp_wait_deps">);
    hooks.add("__kmpc_omp_taskwait_deps_51", on_host_wait<"__kmpc_omp_taskwait_deps_51">);
}

} // namespace offload::agent::openmp::sanitized
