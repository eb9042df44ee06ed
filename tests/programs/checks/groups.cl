// Correct kernels whose work-groups may or may not run on several threads.
#include "kernel.clh"

KERNEL(in_place) {
    b[I] += a[I] + 1;
}

KERNEL(through_local_memory) {
    __local int tile[SIZE];
    tile[L] = a[I];
    barrier(CLK_LOCAL_MEM_FENCE);
    fresh[I] = tile[SIZE - 1 - L];
    b[I] = fresh[I] + 1;
}

// This kernel has already changed `b` when the checker learns that it writes `fresh` too.
KERNEL(writes_late) {
    b[I] += 1;
    if (I == ITEMS - 1) {
        fresh[0] = 1;
    }
}

KERNEL(counts) {
    if (L == 0) {
        atomic_add(b, GROUP);
    }
}

KERNEL(tallies) {
    atomic_add(b + I % 3, I);
    atomic_dec(b + 3);
}

KERNEL(reads_its_tally) {
    atomic_add(a + GROUP, L);
    barrier(CLK_GLOBAL_MEM_FENCE);
    b[I] = a[GROUP] + L;
}

KERNEL(tallies_and_caps) {
    atomic_add(b + GROUP, 10 + GROUP);
    barrier(CLK_GLOBAL_MEM_FENCE);
    atomic_min(b + GROUP, 180);
}

KERNEL(takes_tickets) {
    b[atomic_inc(a)] = ITEMS - I;
}

KERNEL(all_raise_a_flag) {
    b[I] += 1;
    a[0] = 7;
}

KERNEL(bytes_of_one_word) {
    if (L == 0) {
        ((__global uchar*)b)[GROUP] += 1 + ((__global uchar*)a)[4];
    }
}

KERNEL(prints) {
    b[I] += 1;
    if (L == 0) {
        printf("group %d\n", (int)GROUP);
    }
}
