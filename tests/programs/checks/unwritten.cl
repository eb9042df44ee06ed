#include "kernel.clh"

KERNEL(unwritten_buffer) {
    if (!BUG) {
        fresh[I] = 1;
    }
    b[I] = fresh[I] + 1; // uninitialized-read in unwritten_buffer
}

KERNEL(used_after_copies) {
    __local int tile[SIZE];
    tile[L] = BUG ? fresh[I] : a[I];
    barrier(CLK_LOCAL_MEM_FENCE);
    int copy = tile[SIZE - 1 - L];
    int twice = 2 * copy; // uninitialized-read in used_after_copies
    b[I] = twice;
}

KERNEL(unwritten_on_one_path) {
    int value;
    if (I > 0 || !BUG) {
        value = 3;
    }
    b[I] = value * 2; // uninitialized-read in unwritten_on_one_path
}

KERNEL(decides_a_branch) {
    int flags[4];
    for (int at = BUG; at < 4; ++at) {
        flags[at] = at;
    }
    if (flags[I % 4]) { // uninitialized-read in decides_a_branch
        b[I] = 1;
    }
}

KERNEL(used_as_an_index) {
    b[I] = a[(BUG ? fresh : a)[I]]; // uninitialized-read in used_as_an_index
}

KERNEL(used_as_a_divisor) {
    int divisor;
    if (!BUG) {
        divisor = 2;
    }
    b[I] = a[I] / divisor; // uninitialized-read in used_as_a_divisor
}

KERNEL(used_by_a_builtin) {
    b[I] = max((BUG ? fresh : a)[I], 5); // uninitialized-read in used_by_a_builtin
}

KERNEL(masked) {
    b[I] = (BUG ? fresh : a)[I] >> 8 & 0xff; // uninitialized-read in masked
}

KERNEL(counter_never_cleared) {
    __local int count;
    if (L == 0 && (!BUG || GROUP == 0)) {
        count = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count); // uninitialized-read in counter_never_cleared
}

typedef struct {
    char tag;
    int value;
    short weight;
} Padded;

Padded make_padded(int value) {
    Padded made;
    made.tag = 'p';
    made.value = value;
    if (!BUG) {
        made.weight = 2;
    }
    return made;
}

int weigh(Padded padded) {
    return padded.value * padded.weight; // uninitialized-read in field_beside_padding
}

KERNEL(field_beside_padding) {
    __local Padded shared[SIZE];
    shared[L] = make_padded(a[I]);
    barrier(CLK_LOCAL_MEM_FENCE);
    b[I] = weigh(shared[SIZE - 1 - L]);
}

KERNEL(unused_lane) {
    int4 vector;
    vector.xyz = (int3)(1, 2, a[I]);
    int4 doubled = vector * 2; // uninitialized-read in unused_lane
    b[I] = BUG ? doubled.w : doubled.z;
}

KERNEL(lanes_one_by_one) {
    __global int4* vectors = (__global int4*)fresh;
    if (I < SIZE) {
        vectors[I].xy = (int2)(1, 2);
        vectors[I].z = 3;
        b[I] = vectors[I].y + (BUG ? vectors[I].w : vectors[I].z); // uninitialized-read in lanes_one_by_one
    }
}

KERNEL(computed_and_dropped) {
    int scaled = fresh[I] * 3; // uninitialized-read in computed_and_dropped
    b[I] = select(scaled, a[I], (int)(I >= BUG));
}

KERNEL(one_byte_of_a_word) {
    __global char* bytes = (__global char*)&fresh[I];
    for (int at = 0; at < 4 - BUG; ++at) {
        bytes[at] = 1;
    }
    b[I] = -fresh[I]; // uninitialized-read in one_byte_of_a_word
}

KERNEL(printed) {
    if (I == 0) {
        printf("%d\n", (BUG ? fresh : a)[0]); // uninitialized-read in printed
    }
}
