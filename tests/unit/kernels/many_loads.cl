// The last of the 256 loads is the only one out of bounds, and the write to `last` is a race.
#define FOUR(step) step step step step
kernel void sum(global const int* in, global int* out, global int* last) {
    int at = get_global_id(0), total = 0;
    FOUR(FOUR(FOUR(FOUR(total += in[at++];))))
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = total;
    *last = at;
}

// The sums fill whole vector registers, which must outlast each call of a check.
kernel void sum_eights(global const int8* in, global int8* out) {
    int at = 0;
    int8 total = 0;
    FOUR(FOUR(FOUR(FOUR(total += in[at++ % 32];))))
    *out = total;
}
