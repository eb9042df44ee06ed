// What a device copy does in its own way. The marks are as in memory.cl.
#include "kernel.clh"

KERNEL(last_round_of_a_loop) {
    int sum = 0;
    for (int at = 0; at < a[ITEMS - 1] - (int)I + 1 + BUG; ++at) {
        sum += a[(int)I + at]; // out-of-bounds in last_round_of_a_loop
    }
    b[I] = sum;
}

KERNEL(loop_that_counts_down) {
    int sum = 0;
    for (int at = I; at >= a[0] - 2 * BUG; at -= 2) {
        sum += a[at]; // out-of-bounds in loop_that_counts_down
    }
    b[I] = sum;
}

KERNEL(loop_whose_index_wraps) {
    uint at = I;
    for (int round = 0; round < a[3]; ++round, at += BUG ? 1u << 31 : 0) {
        b[I] += a[at]; // out-of-bounds in loop_whose_index_wraps
    }
}

KERNEL(loop_that_ends_before_the_fault) {
    for (int at = 0; at < a[50] * 2; ++at) {
        if (a[at] == I + 10 * BUG) { // out-of-bounds in loop_that_ends_before_the_fault
            b[I] = at;
            break;
        }
    }
}

KERNEL(loop_with_a_barrier) {
    __local int ring[SIZE];
    int value = I;
    for (int round = 0; round < a[3]; ++round) {
        ring[L] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value += ring[(L + 1) % SIZE] + a[I / 2 + 15 * round + 5 * BUG]; // out-of-bounds in loop_with_a_barrier
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    b[I] = value;
}

KERNEL(far_away) {
    b[I == 37 && BUG ? -(1L << 50) : I] = 1; // out-of-bounds in far_away
}

KERNEL(struct_from_outside) {
    typedef struct { int parts[4]; } Four;
    const Four four = ((__global Four*)a)[I / 4 + 16 * BUG]; // out-of-bounds in struct_from_outside
    b[I] = four.parts[I % 4];
}

KERNEL(maths) {
    const float x = a[I + BUG] + 1; // out-of-bounds in maths
    b[I] = convert_int_rte(100 * (exp(x / 16) + log(x) + sin(x) + pow(x, 0.3f) + rsqrt(x))) + clz(a[I]);
}
