// gdb-offload cannot see which of PoCL's macros this tests, so its copy lacks the kernel.
#define JOIN(a, b) a##b
#if JOIN(POCL_DEVICE_, ADDRESS_BITS)
__kernel void first(__global int* out) {
    out[0] = 1;
}
#endif
