#define SPECIAL 777

typedef struct {
    int count;
    float weight;
} Tally;

__kernel void million(__global int* out) {
    const int i = get_global_id(0);
    const uchar low = i;
    const float x = i == 900001 ? NAN : i * 0.5f;
    const float4 lanes = (float4)(x, 1, 2, i % 1000);
    const Tally tally = {i / 3, x};
    double sum = (double)i * i;
    if (i < 4096) { // @ready
        out[i] = low + tally.count + (sum > lanes.w);
    }
}

__kernel void heavy(__global int* out) {
    const int i = get_global_id(0);
    uint hash = i;
    for (int round = 0; round < 400; ++round) {
        hash = hash * 31 + round;
    }
    if (i % 256 == 0) { // @hashed
        out[i / 256] = hash;
    }
}

__kernel void long_loop(__global int* out) {
    int total = 0;
    for (int round = 0; round < 3000000; ++round) {
        total += round & 1; // @round
    }
    out[0] = total;
}

__kernel void grid(__global int* out) {
    __local float tile[6];
    const int x = get_global_id(0), y = get_global_id(1);
    const int slot = get_local_id(1) * get_local_size(0) + get_local_id(0);
    tile[slot] = slot == 1 ? NAN : slot == 2 ? INFINITY : x + 0.5f;
    barrier(CLK_LOCAL_MEM_FENCE); // @grid_barrier
    out[y * 16 + x] = x * y;      // @grid_store
}
