#include "weights.clh"

typedef float2 Pair;

struct Step {
    int by;
    float gain;
};

// `upper` is a sub-buffer of `whole`, and `again` is the same buffer as `whole`.
kernel void mix_all(global int* whole, global int* upper, global const int* again,
                    read_only image2d_t picture, sampler_t sampler, global Pair* out,
                    local int* tile, struct Step step) {
    const int id = get_global_id(0);
    upper[id] += step.by;
    tile[get_local_id(0)] = weigh(again[256 + id]);
    barrier(CLK_LOCAL_MEM_FENCE);
    whole[id] += tile[3 - get_local_id(0)];
    const float shade = read_imagef(picture, sampler, (float2)(id + 0.5f, 1.5f)).x; // @shade
    out[id] = (Pair)(shade * step.gain, whole[id]); // @out
}

struct Node {
    global struct Node* next;
    long value;
};

kernel void walk(global struct Node* head, global long* sum) {
    long found = 0;
    for (global struct Node* node = head; node != 0; node = node->next) {
        found += node->value++; // @visit
    }
    *sum = found; // @sum
}

kernel void count_odd(global const int* values, global int* count) {
    if (values[get_global_id(0)] % 2 != 0) { // @odd
        atomic_inc(count);
    }
}
