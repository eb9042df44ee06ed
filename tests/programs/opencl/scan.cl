__kernel void square(__global int* in, __global int* squares) {
    const int id = get_global_id(0);
    squares[id] = in[id] * in[id];
}

// The running sums of each work-group's share. It has a bug, which docs/going-back.md finds.
__kernel void scan(__global int* in, __global int* squares, __global int* out) {
    __local int sums[8];
    const int slot = get_local_id(0);
    sums[slot] = squares[get_global_id(0)]; // @load
    for (int stride = 1; stride < 8; stride *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (slot >= stride) {
            sums[slot] += sums[slot - stride]; // @add
        }
    }
    out[get_global_id(0)] = sums[slot]; // @store
}
