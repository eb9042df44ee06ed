// Faults that only --numeric looks for.
#include "kernel.clh"

#define OUT ((__global float*)b)[I]

KERNEL(root) {
    OUT = 2 * sqrt((float)(a[I] - BUG)) + 1; // non-finite in root
}

KERNEL(overflow_and_its_consequences) {
    float weight = exp(a[I] * (BUG ? 2.0f : 1.0f)); // non-finite in overflow_and_its_consequences
    float share = weight / weight;
    b[I] = share;
}

KERNEL(infinities_cancel) {
    float far = a[I] > 0 ? INFINITY : 0;
    OUT = far + 1;
    OUT = far - (BUG ? far : 0); // non-finite in infinities_cancel
}

KERNEL(one_component) {
    float4 inverse = 1 / (float4)(1, 2, a[I] + 1 - BUG, 4); // non-finite in one_component
    OUT = inverse.z;
}

KERNEL(direction) {
    OUT = fast_normalize((float2)(3, 4)).x + length((float2)(BUG ? 3e38f : 1, 3e38f)); // non-finite in direction
}

KERNEL(too_large_for_half) {
    vstore_half(a[I] * (BUG ? 2000.0f : 1000.0f), I, (__global half*)b); // non-finite in too_large_for_half
}

KERNEL(product) {
    uint wraps = a[I] * 0x9e3779b1u + 0xfedcba98u;
    b[I] = wraps << I | wraps >> (32 - I);
    b[I] = a[I] * (1 << (25 + BUG)); // integer-overflow in product
}

KERNEL(wide_factor) {
    b[I] = mul24(0xffffffu, 1u);
    b[I] = mad24(a[I] + (1 << 23) - 64 + BUG, -1, 0); // integer-overflow in wide_factor
}

KERNEL(bright_pixel) {
    b[I] = convert_uchar_sat(a[I] * 100.0f) + (uint)(a[I] * -0.01f);
    b[I] = (uchar)(a[I] + 192.9f + BUG); // invalid-conversion in bright_pixel
}

KERNEL(rounds_up) {
    b[I] = convert_char_rte(a[I] + (BUG ? 64.5f : 64.25f)); // invalid-conversion in rounds_up
}

KERNEL(literal) {
    float x = a[I];
    double meant = x * 0.5;
    OUT = meant * 0.25 + x;
    OUT = (double)x * 0.1;
#if BUG
    OUT = x * 0.1; // double-promotion in literal
#endif
}

KERNEL(made_up_zero) {
    OUT = 1.0f / (a[I + BUG] + (I < 63 || !BUG)); // out-of-bounds in made_up_zero
}
