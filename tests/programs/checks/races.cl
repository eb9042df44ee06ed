#include "kernel.clh"

// The neighbour has not run yet, so this reads what is unwritten too. The race is the fault.
KERNEL(reads_ahead) {
    __local int tile[SIZE];
    tile[L] = a[I]; // data-race in reads_ahead
    if (!BUG) {
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    b[I] = 1 + tile[(L + 1) % SIZE]; // data-race in reads_ahead
}

KERNEL(last_reader_writes) {
    int seen = a[GROUP]; // data-race in last_reader_writes
    if (!BUG) {
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    if (L == SIZE - 1) {
        a[GROUP] = seen + 1; // data-race in last_reader_writes
    }
}

KERNEL(first_reader_writes) {
    int seen = a[GROUP]; // data-race in first_reader_writes
    barrier(BUG ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
    if (L == 0) {
        a[GROUP] = seen + 1; // data-race in first_reader_writes
    }
}

KERNEL(wrong_fence_for_local) {
    __local int tile[SIZE];
    tile[L] = L; // data-race in wrong_fence_for_local
    barrier(BUG ? CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE);
    b[I] = tile[0]; // data-race in wrong_fence_for_local
}

KERNEL(across_groups) {
    a[I] = 1; // data-race in across_groups
    barrier(CLK_GLOBAL_MEM_FENCE);
    b[I] = a[BUG ? L : GROUP * SIZE]; // data-race in across_groups
}

KERNEL(different_values) {
    b[0] = BUG ? GROUP : 1; // data-race in different_values
}

KERNEL(same_value_read_back) {
    __local int shared;
    shared = BUG ? L : 5; // data-race in same_value_read_back
    b[I] = shared;
}

KERNEL(neighbouring_bytes) {
    __global uchar* bytes = (__global uchar*)b;
    bytes[BUG ? I / 2 : I] += 1; // data-race in neighbouring_bytes
}

KERNEL(byte_and_word) {
    ((__global uchar*)a)[4 * I + 1] = 9; // data-race in byte_and_word
    b[I] = a[BUG ? I ^ 1 : I];           // data-race in byte_and_word
}

KERNEL(neighbouring_lanes) {
    __global int2* pairs = (__global int2*)b;
    if (I % 2 == 0 || BUG) {
        pairs[I / 2].x = I + 1; // data-race in neighbouring_lanes
    } else {
        pairs[I / 2].y = I;
    }
}

KERNEL(cleared_by_one_group) {
    if (L == 0 && (!BUG || GROUP == 0)) {
        b[GROUP] = 1; // data-race in cleared_by_one_group
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    atomic_inc(&b[BUG ? 0 : GROUP]); // data-race in cleared_by_one_group
}

KERNEL(plain_read_of_atomic) {
    atomic_inc(&b[GROUP]); // data-race in plain_read_of_atomic
    if (!BUG) {
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    a[I] = b[GROUP]; // data-race in plain_read_of_atomic
}

void add_by_swapping(__global int* total, int amount) {
    int seen;
    do {
        seen = *total;
    } while (atomic_cmpxchg(total, seen, seen + amount) != seen);
}

KERNEL(swap_loop) {
    if (BUG) {
        b[0] += a[I]; // data-race in swap_loop
    } else {
        add_by_swapping(b, a[I]);
    }
}

KERNEL(last_group_sums) {
    __local int last;
    if (L == 0) {
        fresh[GROUP] = GROUP + 1; // data-race in last_group_sums
        if (!BUG) {
            mem_fence(CLK_GLOBAL_MEM_FENCE);
        }
        last = atomic_inc(&a[0]) == ITEMS / SIZE - 1;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (last && L < ITEMS / SIZE) {
        b[L] = fresh[L]; // data-race in last_group_sums
    }
}

KERNEL(lock) {
    while (atomic_cmpxchg(&a[BUG ? GROUP : 0], BUG ? GROUP : 0, -1) < 0) {
    }
    b[0] += 1; // data-race in lock
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(&a[BUG ? GROUP : 0], BUG ? GROUP : 0);
}

KERNEL(async_copy_not_awaited) {
    __local int tile[SIZE];
    event_t copied = async_work_group_copy(tile, a, SIZE, 0); // data-race in async_copy_not_awaited
    if (!BUG) {
        wait_group_events(1, &copied);
    }
    b[I] = tile[SIZE - 1 - L]; // data-race in async_copy_not_awaited
    if (BUG) {
        wait_group_events(1, &copied);
    }
}

KERNEL(early_return) {
    if (I >= ITEMS - (BUG ? 3 : SIZE)) {
        return;
    }
    barrier(CLK_LOCAL_MEM_FENCE); // barrier-divergence in early_return
}

KERNEL(two_barriers) {
    if (BUG ? L < 4 : GROUP < 2) {
        barrier(CLK_LOCAL_MEM_FENCE); // barrier-divergence in two_barriers
    } else {
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

KERNEL(uneven_rounds) {
    for (int round = 0; round < (BUG ? L : GROUP); ++round) {
        barrier(CLK_LOCAL_MEM_FENCE); // barrier-divergence in uneven_rounds
    }
}

KERNEL(waits_for_later_group) {
    const int awaited = GROUP + (BUG ? 1 : -1);
    if (L == 0 && awaited >= 0 && awaited < ITEMS / SIZE) {
        while (atomic_add(&b[awaited], 0) == 0) { // deadlock in waits_for_later_group
        }
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(&b[GROUP], 1);
}

KERNEL(waits_for_later_item) {
    if (L == 0) {
        while (atomic_or(&b[GROUP], 0) == 0) { // deadlock in waits_for_later_item
        }
    }
    if (BUG) {
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    if (L == SIZE - 1) {
        atomic_xchg(&b[GROUP], 1);
    }
}

KERNEL(waits_on_plain_memory) {
    while (a[1] == BUG) { // deadlock in waits_on_plain_memory
    }
}
