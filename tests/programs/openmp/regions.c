// Regions to step in.
#include <stdio.h>
#include <stdlib.h>

#pragma omp declare target
int gain = 3;

static double twice(double value) {
    return 2 * value; // @twice
}
#pragma omp end declare target

int main(void) {
    const int n = 16;
    double a[16];
    double* b = malloc(n * sizeof *b);
    double sum = 0;
    for (int i = 0; i < n; ++i) {
        a[i] = i;
    }
#pragma omp target data map(to : a)
    {
#pragma omp target teams distribute parallel for map(from : b[0 : n]) reduction(+ : sum) num_teams(2) // @loop
        for (int i = 0; i < n; ++i) {
            const double scaled = a[i] * gain; // @scale
            b[i] = twice(scaled);              // @store
            sum += scaled;                     // @add
        }
    }
#pragma omp target parallel num_threads(2) map(tofrom : a) // @pair
    {
        double own = 1; // @own
        own += 2;       // @more
#pragma omp atomic
        a[0] += own;
    }
#pragma omp target map(tofrom : sum) // @single
    {
        sum += 1; // @first
        sum *= 2; // @second
    }
    printf("%g %g %g\n", a[0], b[3], sum); // @print
    free(b);
    return 0;
}
