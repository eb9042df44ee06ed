// The benchmark makes many copies of the marked line, and sets a breakpoint on each.
__kernel void lines(__global int* out) {
    const int i = get_global_id(0);
    uint hash = i;
    hash = hash * 31 + 7; // @repeated
    if (i < 4096) {
        out[i] = hash;
    }
}
