__kernel void square(__global const float* in, __global float* out) {
    const size_t size = get_global_size(0);
    float sum = 0;
    for (size_t k = 0; k < size; ++k) {
        sum += in[get_global_id(1) * size + k] * in[k * size + get_global_id(0)];
    }
    out[get_global_id(1) * size + get_global_id(0)] = sum;
}

__kernel void never_launched(__global float* out) {
    out[0] = 0;
}

__kernel void advance(__global const int* in, __global int* out) {
    out[get_global_id(0)] = in[get_global_id(0)] + 1;
}
