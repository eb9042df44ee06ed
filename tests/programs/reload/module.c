// The code that reload.c loads and unloads. It needs no relocation, so a copy of it runs anywhere.
__attribute__((visibility("hidden"))) int total;

static void shared_name(void) {} // @shared

int work(int round) {
    int doubled = round * 2; // @work
    total += doubled;        // @total
    shared_name();
    return total;
}
