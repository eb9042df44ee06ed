// Kernels for vector copies. `in` holds its indices, `out` starts as zeroes, and only the first
// half of `half_set` is written. Each has 1024 ints.
#define KERNEL(name) __kernel void name(__global int* in, __global int* out, __global int* half_set)
#define ID ((int)get_global_linear_id())

KERNEL(branches_and_loops) {
    int sum = 0;
    int round = 0;
    for (; round < 9; ++round) {
        if ((ID + round) % 3 == 0) {
            continue;
        }
        for (int inner = 0; inner < ID % 5; ++inner) {
            if (in[inner + round] * ID == 40) {
                goto done;
            }
            sum += in[round] + 100 / (ID % 5);
        }
        if (ID == 7 * round) {
            return;
        }
    }
done:
    switch (ID % 4) {
    case 0:
        sum = -sum;
        break;
    case 1:
        sum += (int)(1000000007L * round % (ID - 2));
    }
    out[ID] = 10 * sum + round;
}

KERNEL(indices_that_wrap) {
    const uint before = ID - 1;
    const uchar narrow = ID + 250;
    out[ID] = (before < 90 ? in[before] : -1) + 1000 * in[narrow] + in[get_local_id(0) & 31];
}

KERNEL(vectors_and_built_ins) {
    int4 four = ((__global int4*)in)[ID];
    four.y = ((__global uchar*)in)[ID] + four.wzyx[ID % 4];
    const float3 three = convert_float3(four.xyz);
    four.w = 1000 * sin(dot(three, three.zxy)) + sqrt(three.y);
    ((__global int4*)out)[ID] = ID % 3 == 0 ? four : max(four.zzxy, 50);
}

KERNEL(private_arrays) {
    typedef struct {
        int parts[5];
    } Five;
    int own[5] = {3, 1, 4, 1, 5};
    for (int at = 0; at < ID % 7; ++at) {
        own[(at + ID) % 5] += in[at];
    }
    Five five = ((__global Five*)in)[ID];
    five.parts[ID % 3] = 100 * own[ID % 5] + own[(ID + 2) % 5];
    ((__global Five*)out)[ID] = five;
}

KERNEL(barriers) {
    __local int parts[64];
    const int slot = get_local_linear_id();
    const int count = get_local_size(0) * get_local_size(1);
    const int own = parts[slot] = in[ID];
    for (int width = 1; width < count; width *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const int added = slot >= width ? parts[slot - width] : parts[0];
        barrier(CLK_LOCAL_MEM_FENCE);
        parts[slot] += added;
    }
    out[ID] = parts[slot] - own;
}

KERNEL(counts) {
    atomic_add(out + in[ID] % 5, ID);
    atomic_dec(out + 5 + ID % 2);
    out[ID + 16] += 1;
}

// With --numeric, an operation overflows in one work-item if `in[0]` chooses it.
KERNEL(extremes) {
    const int own = ID == 70;
    out[ID] = (INT_MAX - 1 + (in[0] == 1)) + own;
    out[ID] ^= (INT_MIN + 1 - (in[0] == 2)) - own;
    out[ID] ^= (INT_MAX / 2 + (in[0] == 3)) * (1 + own);
}

KERNEL(faulty_overrun) { out[ID] = in[ID + 1024 - 90]; }

KERNEL(faulty_scattered_overrun) { out[11 * ID] += 1; }

KERNEL(faulty_unwritten_read) { out[ID] = half_set[ID + 512 - 90] > 0; }

KERNEL(faulty_division) { out[ID] = 100 / (in[ID] - 70); }

KERNEL(faulty_barrier) {
    if (get_local_id(0) != 3) {
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

KERNEL(racy_neighbours) {
    __local int parts[65];
    parts[get_local_id(0) + 1] = 1;
    parts[get_local_id(0)] = 2;
}

KERNEL(racy_read_by_all) {
    const int first = out[get_group_id(0)];
    if (get_local_id(0) == 0) {
        out[get_group_id(0)] = first + 1;
    }
}

KERNEL(racy_groups) { out[ID] = out[get_local_id(0)] + 1; }
