// usage: races 0|1|crash    With 1, each function has one race.
#include <omp.h>
#include <stdio.h>

// NOLINTBEGIN(bugprone-branch-clone): the directives tell the branches apart.
enum { n = 600 };
static int bug;
static int a[n];
static int b[n];

static void neighbours(int fault) {
#pragma omp target teams distribute parallel for map(a, b)
    for (int i = 0; i < n; ++i) {
        b[i == 70 && fault ? 20 : i] = i; // data-race in neighbours
    }
}

static void between_teams(int fault) {
    int total = 0;
#pragma omp target teams map(total)
    if (fault || omp_get_team_num() == 0) {
        // The teams add different numbers, since two stores of one value would be no race.
        total += 1 + omp_get_team_num(); // data-race in between_teams
    }
}

static void reduction_in_team(void) {
    int total = 0;
    if (bug) {
#pragma omp target teams distribute map(total)
        for (int row = 0; row < 4; ++row) {
#pragma omp parallel for reduction(+ : total) // data-race in reduction_in_team
            for (int i = 0; i < 4; ++i) {
                total += i;
            }
        }
    }
}

static void different_locks(int fault) {
    int total = 0;
#pragma omp target parallel for map(total)
    for (int i = 0; i < 8; ++i) {
        if (i == 1 && fault) {
#pragma omp critical(second)
            total += 2; // data-race in different_locks
        } else {
#pragma omp critical(first)
            total += 1; // data-race in different_locks
        }
    }
}

static void team_variable(int fault) {
#pragma omp target teams num_teams(1) map(a)
    {
        int shared = 0;
#pragma omp parallel for
        for (int i = 0; i < 8; ++i) {
            int own = 0;
            int* place = fault ? &shared : &own;
            *place = i + 1; // data-race in team_variable
        }
    }
}

static void no_barrier(int fault) {
#pragma omp target parallel num_threads(2) map(a, b)
    {
        const int thread = omp_get_thread_num();
        a[thread] = thread + 5; // data-race in no_barrier
        if (!fault) {
#pragma omp barrier
        }
        b[thread] = a[1 - thread]; // data-race in no_barrier
    }
}

// NOLINTNEXTLINE(misc-unused-parameters): a directive uses it.
static void no_dependence(int fault) {
    int values[2] = {0};
#pragma omp target parallel map(values)
#pragma omp single
    {
#pragma omp task depend(out : values[0])
        values[0] = 9; // data-race in no_dependence
#pragma omp task depend(in : values[fault])
        values[1] = values[0]; // data-race in no_dependence
    }
}

static void half_atomic(int fault) {
#pragma omp target map(a, b)
#pragma omp parallel sections
    {
#pragma omp atomic
        ++a[0]; // data-race in half_atomic
#pragma omp section
        b[0] = a[!fault]; // data-race in half_atomic
    }
}

static int early_read(void) {
#pragma omp target map(from : a) nowait
    for (int i = 0; i < n; ++i) {
        a[i] = i; // host-race in early_read
    }
    if (!bug) {
#pragma omp taskwait
    }
    const int last = a[n - 1]; // host-race in early_read
#pragma omp taskwait
    return last;
}

static void early_write(void) {
#pragma omp target data map(alloc : a)
    {
#pragma omp target update to(a) nowait depend(in : a) // host-race in early_write
#pragma omp taskwait depend(out : *(bug ? &b : &a))
        a[3] = 1; // host-race in early_write
#pragma omp taskwait
    }
}

static void early_update(void) {
#pragma omp target data map(to : a, b)
    {
#pragma omp target nowait depend(in : a[0])
        b[1] = a[1];                                 // kernel-race in early_update
#pragma omp target update to(a) depend(out : a[bug]) // kernel-race in early_update
#pragma omp taskwait
    }
}

static void two_regions(void) {
#pragma omp target map(a) nowait depend(out : a[0])
    a[2] = 4; // kernel-race in two_regions
#pragma omp target map(to : a) map(b) nowait depend(in : a[bug])
    b[2] = a[2]; // kernel-race in two_regions
#pragma omp taskwait
}
// NOLINTEND(bugprone-branch-clone)

int main(int argc, char** argv) {
    bug = argc > 1 && argv[1][0] == '1';
    neighbours(bug);
    if (argc > 1 && argv[1][0] == 'c') {
        int* volatile nowhere = NULL;
        *nowhere = 0; // NOLINT(clang-analyzer-core.NullDereference)
    }
    between_teams(bug);
    reduction_in_team();
    different_locks(bug);
    team_variable(bug);
    no_barrier(bug);
    no_dependence(bug);
    half_atomic(bug);
    const int last = early_read();
    early_write();
    early_update();
    two_regions();
    printf("%d\n", last);
    return 0;
}
