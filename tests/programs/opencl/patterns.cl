// Kernels whose access patterns follow from their indices. Each gets one buffer of 4096 ints.
#define N 32
#define SECOND 2048
#ifndef PADDING
#define PADDING 0
#endif

__kernel void naive_transpose(__global int* data) {
    const int x = get_global_id(0), y = get_global_id(1);
    data[SECOND + x * N + y] = data[y * N + x]; // @naive
}

__kernel void tiled_transpose(__global int* data) {
    __local int tile[N][N + PADDING];
    const int x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = data[y * N + x]; // @tile_in
    barrier(CLK_LOCAL_MEM_FENCE);
    data[SECOND + y * N + x] = tile[x][y]; // @tile_out
}

__kernel void product(__global int* data) {
    const int column = get_global_id(0), row = get_global_id(1);
    int sum = 0;
    for (int k = 0; k < N; ++k) {                       // @product_loop
        const int left = data[row * N + k];             // @left
        sum += left * data[N * N + k * N + column];     // @right
    }
    data[SECOND + row * N + column] = sum; // @result
}

__kernel void loops(__global int* data) {
    const int i = get_global_id(0);
    int sum = 0;
    for (int k = 15; k >= 0; --k) {
        sum += data[i * 16 + k]; // @reversed
    }
    for (int outer = 0; outer < 4; ++outer) {
        for (int k = 0; k < 2 + i % 3; ++k) {
            sum += data[outer * 512 + 3 * k * 64 + i]; // @nested
        }
    }
    for (int k = 0; k < 10000; ++k) {
        sum += data[k % 4096]; // @long
    }
    data[4095 - i] = sum + data[i / 4]; // @backwards
}

typedef struct {
    int x, y, z, mass;
} Body;

__kernel void structs(__global int* data) {
    __global Body* bodies = (__global Body*)data;
    const int i = get_global_id(0);
    data[SECOND + i] = bodies[i].mass; // @member
    bodies[256 + i] = bodies[i];       // @whole
    vstore3(vload3(i, data), i, data + 3072); // @vector
}

__constant int weights[4] = {1, 2, 3, 4};

__kernel void gather(__global int* data) {
    const uint i = get_global_id(0);
    data[i] = (i * i * i * 2654435761u >> 21) + SECOND;
    const int value = data[data[i]] * weights[i % 4]; // @gather
    atomic_add(data + 1024, value);                   // @atomic
}

__kernel void forever(__global int* data) {
    data[4096 + get_global_id(0)] = 0; // @overrun
    for (uint k = 0;; ++k) {
        ((volatile __global int*)data)[k % 2048 * 2] = k; // @forever
        if (k == 20000000) {
            printf("spinning\n");
        }
    }
}
