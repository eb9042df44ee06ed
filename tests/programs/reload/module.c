// The code that reload.c loads and unloads. It needs no relocation, so a copy of it runs anywhere.
__attribute__((visibility("hidden"))) int total;

int work(int round) {
    int doubled = round * 2; // @work
    total += doubled;        // @total
    return total;
}
