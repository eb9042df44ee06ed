// Kernels that give other results if any part of them takes effect twice.
int twice(int value) {
    int doubled = 2 * value; // @double
    return doubled;          // @doubled
}

__kernel void tally(__global int* out) {
    const int id = get_global_id(0); // @first
    int unset;
    int total = 0;                            // @zero
    for (int round = 0; round < 3; ++round) { // @rounds
        total += twice(id + round);           // @sum
    }
    printf("item %d has %d\n", id, total); // @print
    out[id] += total;                      // @publish
    atomic_inc(&out[8]);                   // @count
    out[9] = 0;                            // @same
    out[10] += out[11];                    // @carry
}

__kernel void branches(__global int* out) {
    __local int shared[8];
    const int id = get_global_id(0);
    int value = 10 * id; // @value
    if (id % 2 == 0) {   // @parity
        value += 1;      // @even
        value += 1;      // @even_again
    } else {
        value -= 1; // @odd
    }
    shared[get_local_id(0)] = value;        // @share
    barrier(CLK_LOCAL_MEM_FENCE);           // @meet
    out[id] += shared[7 - get_local_id(0)]; // @swap
}

__kernel void stray(__global int* out) {
    const int id = get_global_id(0); // @begin
    long index = id;
    if (id == 2) {
        index = out[20] + (1L << 36); // @far
    }
    out[index] += 1;   // @strike
    out[21 + id % 2] = id; // @clash
}
