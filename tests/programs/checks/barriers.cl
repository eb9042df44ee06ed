// Correct kernels that keep every kind of private state across barriers.
#include "kernel.clh"

int neighbour(__local int* tile, int own, int distance) {
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[L] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    return tile[(L + distance) % SIZE];
}

KERNEL(swaps_in_a_loop) {
    __local int tile[SIZE];
    int first = a[I], second = 7;
    for (int round = 0; round < a[5]; ++round) {
        const int kept = first;
        first = second;
        second = kept + neighbour(tile, second, round);
    }
    b[I] = first * 1000 + second;
}

KERNEL(keeps_an_array) {
    __local int tile[SIZE];
    int scratch[8];
    int* cursor = scratch + L % 3;
    for (int at = 0; at < 8; ++at) {
        scratch[at] = a[I] * at;
    }
    for (int round = 0; round < a[4]; ++round) {
        *cursor++ += neighbour(tile, scratch[round + 1], 3);
    }
    b[I] = scratch[a[2]] + *cursor;
}

KERNEL(keeps_a_large_array) {
    __local int tile[SIZE];
    int large[8192];
    large[a[I] * 100] = I + 1;
    b[I] = neighbour(tile, L, 1) + large[I * 100];
}

KERNEL(keeps_vectors_and_pointers) {
    __local int tile[SIZE];
    const long16 wide = (long16)(a[I]) << 33;
    const bool odd = a[I] % 2;
    __global int* source = odd ? a : b;
    const int moved = neighbour(tile, a[I] * 3, 5);
    b[I] = source[I] + moved + (wide.sf >> 32) + odd;
}

KERNEL(waits_in_some_rounds) {
    __local int tile[SIZE];
    int sum = L;
    for (int round = 0; round < a[9]; ++round) {
        switch ((round + GROUP) % 3) {
        case 0:
            sum += neighbour(tile, sum, 1);
            break;
        case 1:
            sum ^= round;
            break;
        }
    }
    b[I] = sum;
}
