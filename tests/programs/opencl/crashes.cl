__kernel void wild(__global int* out) {
    const long i = get_global_id(0);
    out[i == 77 ? i << 36 : i] = 1; // @wild
}

__kernel void endless(__global int* out) {
    volatile int left = get_global_id(0) == 21 ? -1 : 4;
    while (left != 0) { // @endless
        left = left > 0 ? left - 1 : left;
    }
    out[0] = 1;
}

__kernel void hoard(__global int* out) {
    volatile int scratch[1 << 22]; // @hoard
    scratch[out[0]] = scratch[out[1] + (1 << 22) - 1] = 1;
    out[2] = scratch[out[0]];
}

// Reads just past the buffer before and after the store that crashes.
__kernel void careless(__global int* out) {
    const long i = get_global_id(0);
    const int before = out[i == 3 ? 4096 : 4000]; // @past
    out[i == 77 ? i << 36 : i] = before;          // @far
    out[i + 128] = out[i == 100 ? 4097 : 4000];
}
