__attribute__((overloadable)) int __spirv_SpecConstant(int id, int otherwise);

// Reverses each work-group's values, scales them and adds an offset.
__kernel void reverse(__global int* data, __local int* tile, int factor, long offset) {
    int id = get_global_id(0);
    int slot = get_local_id(0);
    int mine = data[id] * factor + (int)offset; // @mine
    tile[slot] = mine;                          // @publish
    barrier(CLK_LOCAL_MEM_FENCE);
    data[id] = tile[get_local_size(0) - 1 - slot]; // @result
}

__kernel void produce(__global int* to) {
    to[get_global_id(0)] = get_global_id(0) + __spirv_SpecConstant(7, 100); // @produce
}

__kernel void consume(__global int* to, __global const int* from) {
    to[get_global_id(0)] = 2 * from[get_global_id(0)]; // @consume
}
