// Each thread has its own copy of a __local variable, so its address tells the threads apart. The
// loop gives every thread time to start before the groups run out.
__kernel void where(__global int* out) {
    __local uint state;
    if (get_local_id(0) == 0) {
        state = 1;
        for (int round = 0; round < 400000; ++round) {
            state = state * 3 + 1;
        }
        out[get_group_id(0)] = (size_t)&state / 4096;
    }
    // This keeps every work-item on a stack of its own.
    for (int round = 0; round < 2 && ((volatile __global int*)out)[100] == 0; ++round) {
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
