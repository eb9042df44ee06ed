// Faults that stay inside their buffer or variable, beside the idioms that look like them.
#include "kernel.clh"

KERNEL(vector_cast) {
    int4 four = *(__global int4*)(a + 4 * (I % 8) + 2 * BUG); // misaligned-access in vector_cast
    b[I] = four.x + four.w + vload4(0, a + 1).y;
}

typedef struct __attribute__((packed)) {
    char tag;
    int value;
} Packed;

KERNEL(word_in_bytes) {
    __global char* bytes = (__global char*)a;
    b[I] = ((__global Packed*)bytes)[I % 8].value;
    b[I] += *(__global short*)(bytes + 2 * I + BUG); // misaligned-access in word_in_bytes
}

KERNEL(private_bytes) {
    char bytes[16] __attribute__((aligned(4))) = {0};
    *(int*)(bytes + 4 * (I % 2) + BUG) = 1; // misaligned-access in private_bytes
    b[I] = bytes[4];
}

KERNEL(counter_in_bytes) {
    atomic_inc((__global int*)((__global char*)b + 4 - 2 * BUG)); // misaligned-access in counter_in_bytes
}

KERNEL(next_row) {
    __local int tile[5][4];
    tile[L / 4][L % 4 + BUG] = I; // out-of-bounds in next_row
    barrier(CLK_LOCAL_MEM_FENCE);
    b[I] = tile[L % 4][L / 4] + tile[0][L] + (&tile[0][0])[L] + (&tile[L / 8][0])[L % 8];
}

typedef struct {
    int marks[3];
    int total;
} Card;

typedef struct {
    int count;
    int data[1];
} Flexible;

typedef struct {
    int count;
    int data[3];
} Roomy;

KERNEL(next_member) {
    __global Card* cards = (__global Card*)a;
    b[I] = cards[L].marks[I % (3 + BUG)]; // out-of-bounds in next_member
    for (__global int* mark = cards[L].marks; mark != &cards[L].marks[L % 4]; ++mark) {
        b[I] += *mark;
    }
    b[I] += ((__global Flexible*)a)->data[L] + ((__global Roomy*)a)->data[L];
}

KERNEL(last_member) {
    b[I] = ((__global Roomy*)a)[L / 2].data[I % (3 + BUG)]; // out-of-bounds in last_member
}

KERNEL(private_member) {
    Card card = {{1, 2, 3}, 6};
    card.marks[I % (3 + BUG)] = 0; // out-of-bounds in private_member
    b[I] = card.total;
}

KERNEL(local_member) {
    __local Card card;
    if (L < 3 + BUG) {
        card.marks[L] = I; // out-of-bounds in local_member
    }
}

int sign_of(int number) {
    if (number > 0) {
        return 1;
    }
    if (number < 0 || !BUG) {
        return -1;
    }
} // missing-return in no_result

int put(__global int* place, bool answers) {
    *place = 1;
    if (answers) {
        return 2;
    }
}

KERNEL(no_result) {
    put(b + I, false);
    b[I] = 100 / sign_of(a[I]) + put(fresh + I, true);
}

int* pair_of(int number, int* room) {
    int own[2];
    int* pair = BUG ? own : room;
    pair[0] = pair[1] = number;
    return pair;
}

KERNEL(returned_pointer) {
    int room[2];
    b[I] = pair_of(I, room)[1]; // use-after-free in returned_pointer
}

int lend(int** borrower) {
    int value = 5;
    *borrower = &value;
    return **borrower;
}

KERNEL(stored_pointer) {
    int* lent;
    b[I] = lend(&lent) + lend(&lent);
    if (BUG) {
        *lent = 0; // use-after-free in stored_pointer
    }
}

KERNEL(barrier_without_flag) {
    __global int* row = b + GROUP * SIZE;
    int first = L < 8 ? row[7 - L] : 0; // data-race in barrier_without_flag
    int second = L < 8 ? row[15 - L] : 0;
    barrier(BUG ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE); // data-race in barrier_without_flag
    if (L < 8) {
        row[L] = second + 1; // data-race in barrier_without_flag
        row[L + 8] = first + 1;
    }
}
