int settle(int left) {
    volatile int now = left;
    while (now != 0) { // @settle
        now = now > 0 ? now - 1 : now;
    }
    return now;
}

// Takes hours, in groups that are each soon over.
__kernel void slow(__global int* out) {
    uint mixed = get_global_id(0);                  // @first
    for (int round = 0; round < 1000000; ++round) { // @rounds
        mixed = mixed * mixed + round;
    }
    out[get_global_id(0) % 64] = mixed; // @mixed
}

// One work-item never ends.
__kernel void stuck(__global int* out) {
    const int id = get_global_id(0);
    uint mixed = id;
    for (int round = 0; round < 3000; ++round) {
        mixed = mixed * mixed + round;
    }
    out[id % 64] = mixed + settle(id == 150005 ? -1 : 3); // @settled
}
