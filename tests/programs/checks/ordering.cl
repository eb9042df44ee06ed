// These kernels need OpenCL C 2.0.
#include "kernel.clh"

#define ATOMIC(pointer) ((volatile __global atomic_int*)(pointer))

KERNEL(message) {
    if (I == 0) {
        fresh[0] = 42; // data-race in message
        atomic_store_explicit(ATOMIC(a), 1, BUG ? memory_order_relaxed : memory_order_release, memory_scope_device);
    } else if (L == 0 && atomic_load_explicit(ATOMIC(a), memory_order_acquire, memory_scope_device)) {
        b[GROUP] = fresh[0]; // data-race in message
    }
}

KERNEL(acquire_fence) {
    if (I == 0) {
        fresh[0] = 42; // data-race in acquire_fence
        atomic_store(ATOMIC(a), 1);
    } else if (L == 0 && atomic_load_explicit(ATOMIC(a), memory_order_relaxed, memory_scope_device)) {
        if (!BUG) {
            atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
        }
        b[GROUP] = fresh[0]; // data-race in acquire_fence
    }
}

KERNEL(handed_on) {
    if (L != 0) {
        return;
    }
    if (GROUP == 0) {
        fresh[0] = 42; // data-race in handed_on
    } else {
        atomic_load(ATOMIC(&a[GROUP - 1]));
    }
    if (GROUP == 3 && atomic_load(ATOMIC(&a[2])) < 0) {
        b[0] = fresh[0]; // data-race in handed_on
    }
    if (!BUG || GROUP != 1) {
        atomic_store(ATOMIC(&a[GROUP]), -1);
    }
}

KERNEL(narrow_scope) {
    atomic_fetch_add_explicit(ATOMIC(&b[BUG ? 0 : GROUP]), 1, memory_order_relaxed, memory_scope_work_group); // data-race in narrow_scope
}

KERNEL(sub_group_fence) {
    __local int tile[SIZE];
    tile[L] = L; // data-race in sub_group_fence
    sub_group_barrier(BUG ? 0 : CLK_LOCAL_MEM_FENCE);
    b[I] = tile[L ^ 1]; // data-race in sub_group_fence
}

__attribute__((intel_reqd_sub_group_size(4))) KERNEL(other_sub_group) {
    __local int tile[SIZE];
    tile[L] = L; // data-race in other_sub_group
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    b[I] = tile[L ^ (BUG ? 4 : 3)]; // data-race in other_sub_group
}

KERNEL(partial_collective) {
    if (BUG ? L > 0 : GROUP > 0) {
        b[I] = work_group_reduce_add(a[I]); // barrier-divergence in partial_collective
    }
}

KERNEL(broadcast_from_one) {
    int value;
    if (L == 0) {
        value = a[I];
    }
    b[I] = BUG ? work_group_scan_inclusive_add(value) : work_group_broadcast(value, 0); // uninitialized-read in broadcast_from_one
}
