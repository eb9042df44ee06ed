// Kernels for run_kernel that give gdb structs and vectors to read, pass and return.
typedef struct {
    int whole;
    float part;
} Small;

typedef struct {
    double weight;
    long count;
} Mixed;

typedef struct {
    int cells[6];
} Large;

Small make_small(int value) {
    return (Small){value, value / 2.0f}; // @small
}

Mixed make_mixed(Small small) {
    return (Mixed){small.part, small.whole * 1000L}; // @mixed
}

Large make_large(int4 seed) {
    return (Large){{seed.x, seed.y, seed.z, seed.w, 5, 6}}; // @large
}

float4 scale(float4 vector, float factor) {
    return vector * factor; // @scale
}

int8 widen(char4 bytes, Large large) {
    return (int8)(convert_int4(bytes), vload4(0, large.cells)); // @widen
}

__kernel void values(__global int* out) {
    const int id = get_global_id(0) + 7;
    Small small = make_small(id);
    Mixed mixed = make_mixed(small);
    Large large = make_large((int4)(1, 2, 3, id));
    float4 scaled = scale((float4)(1, 2, 3, id), 0.5f);
    int8 wide = widen((char4)(-1, 2, -3, 4), large);
    out[id - 7] = mixed.count + large.cells[3] + scaled.w * 2 + wide.s2 + wide.s7; // @done
}

__kernel void endless(__global volatile int* out) {
    printf("spinning\n");
    while (out[0] == 0) { // @spin
    }
    out[1] = 77;
}
