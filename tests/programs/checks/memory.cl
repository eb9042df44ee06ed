#include "kernel.clh"

KERNEL(past_the_end) {
    int index = I + BUG;
    b[index] = 7; // out-of-bounds in past_the_end
}

KERNEL(before_the_start) {
    b[I] = a[(int)I - BUG]; // out-of-bounds in before_the_start
}

KERNEL(into_another_buffer) {
    __global int* start = BUG ? a : b;
    start[(b - start) + I] = 1; // out-of-bounds in into_another_buffer
}

KERNEL(next_local_array) {
    __local int first[SIZE], second[SIZE];
    second[L] = 0;
    first[L + BUG] = 1; // out-of-bounds in next_local_array
    barrier(CLK_LOCAL_MEM_FENCE);
    b[I] = second[L] + first[L];
}

KERNEL(next_private_array) {
    int first[4] = {1, 2, 3, 4}, second[4] = {5, 6, 7, 8};
    b[I] = first[I % (4 + BUG)] + second[I % 4]; // out-of-bounds in next_private_array
}

KERNEL(constant_index) {
    int taps[4] = {0};
    int last = 3 + BUG;
    taps[last] = 1; // out-of-bounds in constant_index
    b[I] = taps[3];
}

__constant int table[4] = {1, 2, 3, 4};

KERNEL(constant_table) {
    b[I] = table[I % (4 + BUG)]; // out-of-bounds in constant_table
}

int sum(__private const int* values, int count) {
    int total = 0;
    for (int at = 0; at < count; ++at) {
        total += values[at]; // out-of-bounds in private_through_helper
    }
    return total;
}

KERNEL(private_through_helper) {
    int values[3] = {1, 2, a[I]};
    b[I] = sum(values, 3 + BUG);
}

typedef struct {
    __global int* data;
    long count;
} View;

View view_of(__global int* data, long offset) {
    View view = {data + offset, 1};
    return view;
}

KERNEL(pointer_in_struct) {
    View views[2] = {view_of(a, 0), view_of(b, -1000)};
    View copy = views[1 - a[0]];
    copy.data[1000 + I + BUG] = 1; // out-of-bounds in pointer_in_struct
}

int first_of(View view, long skip) {
    return view.data[skip]; // out-of-bounds in struct_that_points_at_another_buffer
}

KERNEL(struct_that_points_at_another_buffer) {
    // The view belongs to `a`, even though its address lies in `b`.
    const long distance = b - a;
    b[I] = first_of(view_of(a, distance), BUG ? 0 : -distance);
}

KERNEL(pointer_in_local_memory) {
    __global int* __local ends[2];
    if (L < 2) {
        ends[L] = (L == 0 ? a : b) + ITEMS;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    ends[1][(int)I - ITEMS + BUG] = 1; // out-of-bounds in pointer_in_local_memory
}

KERNEL(pointer_chosen_in_loop) {
    __local int small[SIZE], large[2 * SIZE];
    __local int *from = small, *to = large;
    for (int round = 0; round < 2 + a[0]; ++round) {
        to[L + (round == 0 || BUG ? SIZE : 0)] = 1; // out-of-bounds in pointer_chosen_in_loop
        __local int* other = from;
        from = to;
        to = other;
    }
}

KERNEL(pointer_through_integer) {
    *(__global int*)((ulong)b + 4 * (I + BUG)) = 1; // out-of-bounds in pointer_through_integer
}

KERNEL(vector_load) {
    b[I] = vload4(I / 4, a + BUG).w; // out-of-bounds in vector_load
}

KERNEL(vector_store) {
    if (I < 21 + BUG) {
        vstore3((int3)(1), I, b); // out-of-bounds in vector_store
    }
}

KERNEL(half_store) {
    vstore_half(1.0f, 2 * I + 1 + BUG, (__global half*)b); // out-of-bounds in half_store
}

KERNEL(atomic_outside) {
    atomic_inc(&b[I + BUG]); // out-of-bounds in atomic_outside
}

KERNEL(second_result_outside) {
    frexp(8.0f, &b[I + BUG]); // out-of-bounds in second_result_outside
}

typedef struct {
    int parts[5];
} Five;

KERNEL(struct_copy) {
    if (I < 12 + BUG) {
        ((__global Five*)b)[I] = ((__global Five*)a)[0]; // out-of-bounds in struct_copy
    }
}

KERNEL(async_copy) {
    __local int tile[SIZE];
    event_t copied = async_work_group_copy(tile, a + GROUP * SIZE + BUG, SIZE, 0); // out-of-bounds in async_copy
    wait_group_events(1, &copied);
    b[I] = tile[SIZE - 1 - L];
}

KERNEL(made_up_value_causes_nothing_more) {
    int divisor = a[I + BUG]; // out-of-bounds in made_up_value_causes_nothing_more
    b[I] = I > 0 ? 100 / divisor + a[divisor - 1] : 0;
}

KERNEL(null_pointer) {
    __global int* maybe = a[0] == 0 && BUG ? 0 : a;
    b[I] = maybe[I]; // null-dereference in null_pointer
}

KERNEL(zero_divisor) {
    b[I] = 100 % (a[I] + !BUG); // division-by-zero in zero_divisor
}

KERNEL(zero_lane) {
    b[I] = ((int2)(100) / (int2)(1, a[I] + !BUG)).x + (int)isinf(1.0f / b[I]); // division-by-zero in zero_lane
}
