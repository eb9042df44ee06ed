__kernel void count(__global int* data) {
    ++data[get_global_id(0)];
}

__kernel void count_by(__global int* data, __global const int* steps) {
    data[get_global_id(0)] += steps[get_global_id(0)];
}

__kernel void unchecked(__global int* data) {
    data[0] *= 2;
}
