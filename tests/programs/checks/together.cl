// Calls that a group makes together: asynchronous copies, broadcasts and shuffles. Sub-groups have
// four lanes.
#include "kernel.clh"

#define LANE get_sub_group_local_id()
int __attribute__((overloadable)) sub_group_shuffle(int value, uint lane);
int __attribute__((overloadable)) sub_group_shuffle_up(int value, uint distance);
int __attribute__((overloadable)) sub_group_shuffle_down(int value, uint distance);

KERNEL(own_count) {
    __local int tile[SIZE];
    event_t done = async_work_group_copy(tile, a, SIZE - BUG * L, 0); // invalid-collective in own_count
    wait_group_events(1, &done);
}

KERNEL(leader_copies) {
    __local int tile[SIZE], more[1];
    event_t done = async_work_group_copy(tile, a, SIZE, 0);
    if (L == 0 || !BUG) {
        done = async_work_group_copy(more, a + 1, 1, done); // invalid-collective in leader_copies
    }
    wait_group_events(1, &done);
    b[I] = tile[L] + more[0];
}

KERNEL(own_event) {
    __local int low[SIZE], high[SIZE];
    event_t done[2] = {async_work_group_copy(low, a, SIZE, 0), async_work_group_copy(high, a, SIZE, 0)};
    wait_group_events(BUG ? 1 : 2, done + BUG * (L % 2)); // invalid-collective in own_event
}

KERNEL(unset_event) {
    __local int tile[SIZE];
    event_t done[2];
    done[0] = async_work_group_copy(tile, a, SIZE, 0);
    wait_group_events(1 + BUG, done); // uninitialized-read in unset_event
}

KERNEL(never_waits) {
    __local int tile[SIZE];
    event_t done = 0;
    wait_group_events(1, &done);
    for (int at = 0; at < SIZE; at += 4) {
        done = async_work_group_copy(tile + at, a + at, 4, done); // unwaited-copy in never_waits
    }
    if (!BUG) {
        wait_group_events(1, &done);
    }
    b[I] = tile[L] + 1;
}

KERNEL(copies_own_store) {
    __local int tile[SIZE];
    tile[L] = I; // data-race in copies_own_store
    if (!BUG) {
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    event_t done = async_work_group_copy(b + GROUP * SIZE, tile, SIZE, 0); // data-race in copies_own_store
    wait_group_events(1, &done);
}

KERNEL(own_source_lane) {
    b[I] = sub_group_broadcast(a[I], BUG ? LANE : 2); // invalid-collective in own_source_lane
}

KERNEL(no_such_work_item) {
    b[I] = work_group_broadcast(a[I], SIZE - 1 + BUG); // invalid-collective in no_such_work_item
}

KERNEL(no_such_lane) {
    int next = sub_group_shuffle(a[I], LANE + 1); // invalid-collective in no_such_lane
    b[I] = LANE < 3 || BUG ? next : 0;
}

KERNEL(reduces_too_far) {
    int sum = a[I], most = sum;
    for (uint distance = 2 + BUG; distance > 0; distance -= distance == 3 ? 1 : (distance + 1) / 2) {
        sum += sub_group_shuffle_down(sum, distance); // invalid-collective in reduces_too_far
    }
    for (uint distance = 2; distance > 0; distance /= 2) {
        int other = sub_group_shuffle_down(most, distance);
        if (other > most) {
            most = other;
        }
    }
    if (LANE == 0) {
        b[I] = sum + most;
    }
}

KERNEL(unguarded_scan) {
    int before = sub_group_shuffle_up(a[I], 1); // invalid-collective in unguarded_scan
    fresh[I] = before;
    b[I] = a[I] + (LANE > 0 || BUG ? before : 0);
}
