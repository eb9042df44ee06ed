__kernel void produce(__global int* out, int first) {
    out[first + get_global_id(0)] = get_global_id(0) + 1; // @produce
}

__kernel void consume(__global const int* in, __global int* out) {
    out[get_global_id(0)] = 2 * in[get_global_id(0)]; // @consume
}

__kernel void follow(__global const ulong* link, __global int* out) {
    out[get_global_id(0)] = ((__global int*)*link)[get_global_id(0)]; // @follow
}

__kernel void share(__local int* scratch) {
    scratch[get_local_id(0)] = 0;
}

__kernel void paint(__write_only image2d_t image) {
    write_imagei(image, (int2)(get_global_id(0), 0), (int4)(1)); // @paint
}

// This takes hours.
__kernel void toil(__global uint* out) {
    for (ulong round = 0; round < 1UL << 44; ++round) {
        out[get_global_id(0)] = out[get_global_id(0)] * 3 + 1;
    }
}
