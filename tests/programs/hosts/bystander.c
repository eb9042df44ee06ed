// A second inferior. Linked statically, it has none of the first one's addresses, as with a GPU.
#include <stdio.h>
#include <unistd.h>

/// Set from gdb, to keep the process alive.
static volatile int waits = 0;

int main(void) {
    int total = 0;
    for (int i = 0; i < 8; ++i) {
        total += i * i; // @add
    }
    while (waits) {
        pause();
    }
    printf("bystander's total %d\n", total);
    return 0;
}
