// Wraps the calls by which a region's threads exclude each other, or take turns.
#include "server/agent/openmp/sanitized/real.h"

namespace offload::agent::openmp::sanitized {

namespace {

/// Argument number `Index` is the lock's address.
template <size_t Index> void took_lock(Task& task, const Arguments& arguments, int32_t /*result*/) {
    task.acquire_for_thread(task.launch().locks.at(arguments[Index]));
    task.take_ticket();
}

void tried_lock(Task& task, const Arguments& arguments, int32_t succeeded) {
    if (succeeded != 0) {
        took_lock<0>(task, arguments, succeeded);
    }
}

template <size_t Index> void give_up_lock(Task& task, const Arguments& arguments) {
    task.release(task.launch().locks.at(arguments[Index]));
}

void took_turn(Task& task, const Arguments& /*arguments*/, int32_t /*result*/) {
    task.acquire_for_thread(task.sharers(false).ordered);
}

void give_up_turn(Task& task, const Arguments& /*arguments*/) {
    task.release(task.sharers(false).ordered);
}

} // namespace

void add_lock_hooks(Hooks& hooks) {
    surround<"__kmpc_critical", nothing_before, took_lock<2>>(hooks);
    surround<"__kmpc_critical_with_hint", nothing_before, took_lock<2>>(hooks);
    surround<"__kmpc_end_critical", give_up_lock<2>>(hooks);
    surround<"omp_set_lock", nothing_before, took_lock<0>>(hooks);
    surround<"omp_set_nest_lock", nothing_before, took_lock<0>>(hooks);
    surround<"omp_test_lock", nothing_before, tried_lock>(hooks);
    surround<"omp_test_nest_lock", nothing_before, tried_lock>(hooks);
    surround<"omp_unset_lock", give_up_lock<0>>(hooks);
    surround<"omp_unset_nest_lock", give_up_lock<0>>(hooks);
    surround<"pthread_mutex_lock", nothing_before, took_lock<0>>(hooks);
    surround<"pthread_mutex_unlock", give_up_lock<0>>(hooks);
    // These guard the initialisation of a static variable.
    surround<"__cxa_guard_acquire", nothing_before, took_lock<0>>(hooks);
    surround<"__cxa_guard_release", give_up_lock<0>>(hooks);

    surround<"__kmpc_ordered", nothing_before, took_turn>(hooks);
    surround<"__kmpc_end_ordered", give_up_turn>(hooks);
    surround<"__kmpc_doacross_wait", nothing_before, took_turn>(hooks);
    surround<"__kmpc_doacross_post", give_up_turn>(hooks);
}

} // namespace offload::agent::openmp::sanitized
