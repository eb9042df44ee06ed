// usage: mappings CASE 0|1    With 1, the case has its bug.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { n = 100 };
static int bug;
static double result;

#pragma omp declare target
double factor = 2;
#pragma omp end declare target

static double* ramp(void) {
    double* values = malloc(n * sizeof *values);
    for (int i = 0; i < n; ++i) {
        values[i] = i;
    }
    return values;
}

static void not_copied_back(void) {
    double* a = ramp();
    if (bug) {
#pragma omp target map(to : a[0 : n]) // stale-mapping in not_copied_back
        for (int i = 0; i < n; ++i) {
            a[i] += 1;
        }
    } else {
#pragma omp target map(tofrom : a[0 : n])
        for (int i = 0; i < n; ++i) {
            a[i] += 1;
        }
    }
    result = a[7]; // stale-mapping in not_copied_back
    free(a);
}

static void no_update_from(void) {
    double a[n] = {0};
#pragma omp target data map(tofrom : a) // stale-mapping in no_update_from
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < n; ++i) {
            a[i] = i + 1;
        }
#pragma omp target update from(a) if (!bug)
        result = a[7]; // stale-mapping in no_update_from
    }
}

static void no_update_to(void) {
    double* a = ramp();
    double sum = 0;
#pragma omp target enter data map(to : a[0 : n]) // stale-mapping in no_update_to
    a[5] = 1000;
#pragma omp target update to(a[0 : n]) if (!bug)
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < n; ++i) {
        sum += a[i]; // stale-mapping in no_update_to
    }
#pragma omp target exit data map(delete : a[0 : n])
    result = sum;
    free(a);
}

static void declared_variable(void) {
    double product = 0;
    factor = 3;
#pragma omp target update to(factor) if (!bug)
#pragma omp target map(from : product)
    product = factor * 5; // stale-mapping in declared_variable
    result = product;
}

static void short_section(void) {
    double* a = ramp();
    const int length = bug ? n / 2 : n;
#pragma omp target teams distribute parallel for map(tofrom : a[0 : length]) // out-of-bounds in short_section
    for (int i = 0; i < n; ++i) {
        a[i] = 1; // out-of-bounds in short_section
    }
    result = a[0];
    free(a);
}

static void late_section(void) {
    double* a = ramp();
    const int first = bug;
    double sum = 0;
#pragma omp target map(to : a[first : n - first]) map(tofrom : sum) // out-of-bounds in late_section
    for (int i = 0; i < n; ++i) {
        sum += a[i]; // out-of-bounds in late_section
    }
    result = sum;
    free(a);
}

static void unmapped_pointer(void) {
    double* a = ramp();
    double sum = 0;
#pragma omp target enter data map(to : a[0 : n]) if (!bug)
#pragma omp target map(tofrom : sum) // host-pointer-on-device in unmapped_pointer
    for (int i = 0; i < n; ++i) {
        sum += a[i]; // host-pointer-on-device in unmapped_pointer
    }
#pragma omp target exit data map(release : a[0 : n]) if (!bug)
    result = sum;
    free(a);
}

static void shallow_copy(void) {
    struct {
        double* data;
        double total;
    } vector = {ramp(), 0};
#pragma omp target data map(tofrom : vector)
#pragma omp target data map(to : vector.data[0 : n]) if (!bug)
#pragma omp target
    vector.total = vector.data[3]; // host-pointer-on-device in shallow_copy
    result = vector.total;
    free(vector.data);
}

static void only_allocated(void) {
    double* a = ramp();
    double sum = 0;
#pragma omp target data map(alloc : a[0 : n]) // uninitialized-read in only_allocated
    {
#pragma omp target update to(a[0 : n]) if (!bug)
#pragma omp target map(tofrom : sum)
        for (int i = 0; i < n; ++i) {
            sum += a[i]; // uninitialized-read in only_allocated
        }
    }
    result = sum;
    free(a);
}

static void half_written(void) {
    double* a = ramp();
    const int written = bug ? n / 2 : n;
#pragma omp target teams distribute parallel for map(from : a[0 : n]) // uninitialized-read in half_written
    for (int i = 0; i < written; ++i) {
        a[i] = 4;
    }
    result = a[n - 1]; // uninitialized-read in half_written
    free(a);
}

static void never_unmapped(void) {
    static double a[n];
#pragma omp target enter data map(to : a) // leak in never_unmapped
#pragma omp target
    a[0] = 0;
#pragma omp target exit data map(release : a) if (!bug)
}

static void never_freed(void) {
    double* block = omp_target_alloc(n * sizeof *block, 0); // leak in never_freed
#pragma omp target is_device_ptr(block) device(0)
    block[0] = 1;
    if (!bug) {
        omp_target_free(block, 0);
    }
}

static void used_after_free(void) {
    double* block = omp_target_alloc(n * sizeof *block, 0);
    if (bug) {
        omp_target_free(block, 0);
    }
#pragma omp target is_device_ptr(block) device(0)
    block[0] = 1; // use-after-free in used_after_free
    if (!bug) {
        omp_target_free(block, 0);
    }
}

static void other_device(void) {
    double* block = omp_target_alloc(n * sizeof *block, 0);
#pragma omp target is_device_ptr(block) device(bug)
    block[0] = 1; // wrong-device-pointer in other_device
    omp_target_free(block, 0);
}

#define CASE(name) {#name, name}

int main(int argc, char** argv) {
    const struct {
        const char* name;
        void (*run)(void);
    } cases[] = {CASE(not_copied_back), CASE(no_update_from),   CASE(no_update_to),    CASE(declared_variable), CASE(short_section),
                 CASE(late_section),    CASE(unmapped_pointer), CASE(shallow_copy),    CASE(only_allocated),    CASE(half_written),
                 CASE(never_unmapped),  CASE(never_freed),      CASE(used_after_free), CASE(other_device)};
    for (size_t index = 0; argc == 3 && index < sizeof cases / sizeof *cases; ++index) {
        if (strcmp(argv[1], cases[index].name) == 0) {
            bug = argv[2][0] == '1';
            cases[index].run();
            printf("result: %g\n", result);
            return 0;
        }
    }
    return 2;
}
