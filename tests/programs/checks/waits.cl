// Loops that poll memory. With -DBUG=0 they end by their own count; with -DBUG=1 nothing ends them.
#include "kernel.clh"

#ifndef ROUNDS
#define ROUNDS 500000
#endif
#define SHARED(buffer) ((volatile __global int*)(buffer))

KERNEL(sums) {
    for (int round = 0; I == 0 && (BUG || round < ROUNDS); ++round) {
        b[0] += SHARED(a)[3]; // deadlock in sums
    }
}

int look(__global int* flag) {
    return atomic_or(flag, 0); // deadlock in gives_up
}

bool is_early(int round) {
    return BUG || round < ROUNDS;
}

KERNEL(gives_up) {
    int round = 0;
    for (bool going = I == 0; going && look(a) == 0;) {
        if (!is_early(++round)) {
            going = false;
        }
    }
    b[I] = round;
}

KERNEL(counts_in_memory) {
    while (I == 0 && SHARED(a)[0] == 0 && (BUG || b[0] < ROUNDS)) { // deadlock in counts_in_memory
        ++b[0];
    }
}

KERNEL(raises_its_own_flag) {
    for (int round = 1; I == 0 && SHARED(a)[0] == 0; ++round) { // deadlock in raises_its_own_flag
        if (round == ROUNDS) {
            SHARED(a)[BUG] = b[0] = round;
        }
    }
}

KERNEL(waits_in_each_round) {
    int spins = 0;
    for (int round = 0; I == 0 && round < ROUNDS; ++round) {
        while (SHARED(a)[!BUG] == 0) { // deadlock in waits_in_each_round
            if (++spins % 1024 == 0) {
                b[1] = spins;
            }
        }
        ++b[0];
    }
}

KERNEL(counts_in_each_wait) {
    for (bool seen = I != 0; !seen;) {
        for (int round = 0; round < (BUG ? 4 : ROUNDS); ++round) {
            seen |= SHARED(a)[!BUG] != 0; // deadlock in counts_in_each_wait
            ++b[0];
        }
    }
}

KERNEL(waits_for_one_that_counts) {
    for (int round = 0; I == 1 && round < ROUNDS && !BUG; ++round) {
        b[0] += SHARED(a)[0] + 1;
    }
    if (I == 1) {
        atomic_xchg(&a[0], !BUG);
    }
    while (I == 0 && atomic_or(&a[0], 0) == 0) { // deadlock in waits_for_one_that_counts
        ++b[1];
    }
    if (I == 0) {
        b[1] = 0;
    }
}
