// Sums each work-group's share of an array, in a tree with a barrier at every level.
typedef struct {
    int scale;
    float bias;
} Settings;

int weigh(int value, Settings settings) {
    return value * settings.scale; // @weigh
}

void add_level(__local int* sums, int slot, int stride) {
    if (slot < stride) {                   // @level
        sums[slot] += sums[slot + stride]; // @add
    }
    barrier(CLK_LOCAL_MEM_FENCE); // @level_barrier
}

__kernel void reduce(__global const int* in, __global int* out, __local int* sums, Settings settings) {
    __local int inputs[GROUP];
    int id = get_global_id(0);          // @id
    int slot = get_local_id(0);         // @slot
    int mine = weigh(in[id], settings); // @mine
    float4 spread = (float4)(id, mine, settings.bias, -1);
    inputs[slot] = in[id];                                  // @keep
    sums[slot] = mine;                                      // @publish
    barrier(CLK_LOCAL_MEM_FENCE);                           // @barrier
    for (int stride = GROUP / 2; stride > 0; stride /= 2) { // @loop
        add_level(sums, slot, stride);                      // @call
        mine += stride;                                     // @after_call
    }
    if (slot == 0) {                                             // @first
        out[get_group_id(0)] = sums[0] + inputs[1] + spread.w;   // @store
    }
    if (id > 1000) {  // @guard
        out[0] = -1; // @unreached
    }
} // @end

__kernel void unused(__global int* out) {
    out[0] = 1; // @unused
}
