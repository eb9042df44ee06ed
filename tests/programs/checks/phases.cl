__kernel void fill(__global int* data) {
    data[get_global_id(0)] = 1;
}

__kernel void add(__global int* data) {
    data[get_global_id(0)] += 1;
}

__kernel void overrun(__global int* data) {
    if (get_global_id(0) == 255) {
        data[0] = data[256]; // @overrun
    }
}

__kernel void two_loops(__global int* data) {
    int sum = 0;
    for (int k = 0; k < 2; ++k) { // @first_loop
        sum += data[k - 1];       // @underrun
    }
    for (int k = 0; k < 2; ++k) { // @second_loop
        sum += data[255 + k];     // @second
    }
    if (sum == 12345) {
        data[get_global_id(0)] = 0;
    }
}
