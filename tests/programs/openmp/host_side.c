// usage: host_side 0|1|recurse|divide    With 1, each function has one bug. The rest crash.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { n = 100 };
static int bug;
static long result;
static double* field;
static int table[n];

static void through_global_pointer(void) {
    field = calloc(n, sizeof *field);
#pragma omp target enter data map(to : field[0 : n]) // leak in through_global_pointer
#pragma omp target exit data map(release : field[0 : n]) if (!bug)
}

static void past_heap_block(void) {
    double* block = calloc(n, sizeof *block);
    double* rest = block + 10;
#pragma omp target data map(to : block[bug : n]) // out-of-bounds in past_heap_block
    ++result;
#pragma omp target data map(to : rest[0 : n - 10 + bug]) // out-of-bounds in past_middle_of_block
    ++result;
    free(block);
}

// NOLINTNEXTLINE(misc-unused-parameters): the directives use them.
static void past_array(const int* local, const int* global) {
#pragma omp target data map(to : local[0 : n + bug]) // out-of-bounds in past_local_array
    ++result;
#pragma omp target data map(to : global[0 : n + bug]) // out-of-bounds in past_static_array
    ++result;
}

static void lost_sum(void) {
    int sum = 0;
#pragma omp target
    for (int i = 0; i < n; ++i) {
        sum += i; // stale-mapping in lost_sum
    }
    result += sum; // stale-mapping in lost_sum
}

static void lost_reduction(void) {
    double error = 1;
    for (int sweep = 0; sweep < 2 && error < 5; ++sweep) { // stale-mapping in lost_reduction
        error = 2;
#pragma omp target
#pragma omp teams distribute parallel for reduction(max : error) // stale-mapping in lost_reduction
        for (int i = 0; i < n; ++i) {
            error = i;
        }
    }
}

static void lost_minimum(void) {
    int least = 1000;
#pragma omp target parallel for
    for (int i = 0; i < n; ++i) {
        if (i < least) {
            least = i; // stale-mapping in lost_minimum
        }
    }
    result += least; // stale-mapping in lost_minimum
}

/// Each region changes its copy of a scalar on purpose.
static void scratch_scalars(void) {
    int scratch = 0;
    int left = n;
    int kept = 0;
    int next = 7;
    for (int round = 0; round < 2; ++round) {
#pragma omp target map(table) firstprivate(kept)
        while (left-- > 0) {
            scratch = left * 2;
            table[left] = scratch + ++kept;
        }
    }
#pragma omp target map(table)
    table[0] = next++;
#pragma omp target
#pragma omp parallel firstprivate(kept)
    ++kept;
    for (int i = 0; i < left; ++i) {
        scratch = table[i];
    }
    result += scratch + kept + next;
}

#pragma omp declare target
// NOLINTNEXTLINE(misc-no-recursion)
static int depth(int level) {
    return level < 0 ? 0 : depth(level + 1) + 1;
}
#pragma omp end declare target

static void crash(char how) {
    int zero = 0;
#pragma omp target parallel num_threads(2) map(zero)
    if (how == 'r') {
        zero = depth(0);
    } else if (how == 'd') {
        zero = how / zero; // @divide
    }
}

int main(int argc, char** argv) {
    const int local[n] = {0};
    if (argc > 1 && strlen(argv[1]) > 1) {
        crash(argv[1][0]);
    }
    bug = argc > 1 && argv[1][0] == '1';
    through_global_pointer();
    past_heap_block();
    past_array(local, table);
    scratch_scalars();
    if (bug) {
        lost_sum();
        lost_reduction();
        lost_minimum();
    }
    printf("%ld\n", result);
    return 0;
}
