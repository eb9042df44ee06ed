__kernel void shift(__global int* data) {
    const size_t id = get_global_id(0);
    data[id] = data[(id + 1) % get_global_size(0)];
}

__kernel void reverse(__global int* data) {
    __local int tile[4];
    const size_t place = get_local_id(0);
    tile[place] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = tile[3 - place];
}

__kernel void scale(__global int* to, __global const int* from, int factor) {
    to[get_global_id(0)] = from[get_global_id(0) + 1] * factor;
}

__kernel void follow(__global int* to, __global const ulong* pointers) {
    to[get_global_id(0)] = ((__global const int*)pointers[0])[get_global_id(0)];
}
