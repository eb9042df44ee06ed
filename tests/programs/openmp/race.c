// usage: race 0|1    With 1, two threads add to one number without an atomic.
#include <stdio.h>

int main(int argc, char** argv) {
    const int bug = argc > 1 && argv[1][0] == '1';
    int total = 0;
#pragma omp target parallel for num_threads(2) map(tofrom : total)
    for (int i = 0; i < 100; ++i) {
        if (bug) {      // NOLINT(bugprone-branch-clone): the directive tells them apart.
            total += i; // @race
        } else {
#pragma omp atomic
            total += i;
        }
    }
    printf("%d\n", total);
    return 0;
}
