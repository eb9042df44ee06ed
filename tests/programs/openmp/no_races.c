// Correct uses of OpenMP's parallel constructs, which must draw no finding.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { n = 200, most_threads = 4096 };
static int a[n];
static int b[n];

#pragma omp declare target
static void put(int* place, int value) {
    *place = value;
}

static int fibonacci(int index) {
    int first = index;
    int second = 0;
    if (index > 1) {
#pragma omp task shared(first) final(index < 5)
        first = fibonacci(index - 1);
#pragma omp task shared(second) if (index > 7)
        second = fibonacci(index - 2);
#pragma omp taskwait
    }
    return first + second;
}
#pragma omp end declare target

static long sum_of(const int* values, int count) {
    long sum = 0;
    for (int i = 0; i < count; ++i) {
        sum += values[i];
    }
    return sum;
}

static long reductions(void) {
    long sum = 0;
    int bins[4] = {0};
    int last = 0;
#pragma omp target teams distribute parallel for simd reduction(+ : sum, bins[ : 4]) lastprivate(last) map(last)
    for (int i = 0; i < n; ++i) {
        sum += i;
        ++bins[i % 4];
        last = i;
    }
#pragma omp target teams distribute reduction(+ : sum)
    for (int row = 0; row < 6; ++row) {
        int part = 0;
#pragma omp parallel for reduction(+ : part)
        for (int i = 0; i < 6; ++i) {
            part += i;
        }
        sum += part;
    }
#pragma omp target parallel num_threads(6) map(sum, a)
    {
#pragma omp for reduction(+ : sum) schedule(dynamic, 3)
        for (int i = 0; i < n; ++i) {
            sum += 1;
        }
        a[omp_get_thread_num()] = (int)sum;
    }
    return sum + bins[3] + last;
}

static long counters_from_outside(void) {
    int row = 0;
    int column = 0;
    int twice = 0;
#pragma omp target teams distribute parallel for simd collapse(2) map(a)
    for (row = 0; row < 10; ++row) {
        for (column = 0; column < 20; ++column) {
            a[(row * 20) + column] = row;
        }
    }
#pragma omp target teams distribute simd map(a)
    for (row = 0; row < n; ++row) {
        a[row] += 1;
    }
#pragma omp target parallel for linear(twice : 2) map(a)
    for (row = 0; row < n; ++row) {
        a[row] += twice;
        twice += 2;
    }
    return sum_of(a, n);
}

static long private_memory(void) {
    int seed[2] = {1, 2};
#pragma omp target teams distribute parallel for firstprivate(seed) map(a) collapse(2)
    for (int row = 0; row < 10; ++row) {
        for (int column = 0; column < 20; ++column) {
            int own = 0;
            put(&own, row);
            put(&seed[0], column);
            int* block = malloc(sizeof *block);
            put(block, own + seed[0]);
            a[(row * 20) + column] = *block;
            free(block);
        }
    }
#pragma omp target teams map(a, b)
    {
        int tile[10];
#pragma omp distribute
        for (int first = 0; first < n; first += 10) {
#pragma omp parallel
            {
#pragma omp for
                for (int i = 0; i < 10; ++i) {
                    tile[i] = a[first + i];
                }
#pragma omp for
                for (int i = 0; i < 10; ++i) {
                    b[first + i] = tile[9 - i] * i;
                }
            }
        }
    }
    return sum_of(b, n);
}

static long chosen_by_number(void) {
    int parts[most_threads] = {0};
    int next = 0;
#pragma omp target parallel for map(parts)
    for (int i = 0; i < n; ++i) {
        parts[omp_get_thread_num()] += i;
    }
#pragma omp target teams distribute map(parts)
    for (int i = 0; i < n; ++i) {
        parts[omp_get_team_num()] += i;
    }
#pragma omp target parallel map(parts, next)
    {
        int slot = 0;
#pragma omp atomic capture
        slot = next++;
#pragma omp for
        for (int i = 0; i < n; ++i) {
            parts[slot] += i;
        }
#pragma omp single
        for (int i = 0; i < 20; ++i) {
#pragma omp task
            parts[omp_get_thread_num()] += i;
        }
    }
    return sum_of(parts, most_threads);
}

static long promised_schedules(void) {
    memset(a, 0, sizeof a);
#pragma omp target parallel for schedule(static, 4) map(a)
    for (int i = 0; i < n; ++i) {
        a[i / 4] += i;
    }
#pragma omp target parallel for schedule(static) num_threads(2) map(a)
    for (int i = 0; i < n; ++i) {
        a[i / (n / 2)] += 1;
    }
#pragma omp target teams distribute num_teams(1) map(a)
    for (int i = 0; i < n; ++i) {
        a[0] += 1;
    }
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(1) map(a)
    for (int i = 0; i < n; ++i) {
        a[0] += 1;
    }
#pragma omp target parallel for if (parallel : 0) map(a)
    for (int i = 0; i < n; ++i) {
        a[0] += 1;
    }
#pragma omp target parallel map(a, b)
    {
#pragma omp for schedule(static) nowait
        for (int i = 0; i < n; ++i) {
            a[i] += 1;
        }
#pragma omp for schedule(static)
        for (int i = 0; i < n; ++i) {
            b[i] = a[i];
        }
#pragma omp for ordered schedule(dynamic)
        for (int i = 1; i < n; ++i) {
#pragma omp ordered
            b[i] += b[i - 1] % 7;
        }
#pragma omp for ordered(1)
        for (int i = 1; i < n; ++i) {
#pragma omp ordered depend(sink : i - 1)
            b[i] += b[i - 1] % 3;
#pragma omp ordered depend(source)
        }
    }
    return sum_of(b, n);
}

static long exclusion(void) {
    int counts[4] = {0};
    double real = 0;
#pragma omp target teams distribute parallel for map(counts, real)
    for (int i = 0; i < n; ++i) {
#pragma omp atomic
        real += 0.5;
#pragma omp atomic write
        counts[0] = i;
        counts[1] = 1;
    }
#pragma omp target map(counts)
    {
        omp_lock_t lock;
        omp_init_lock(&lock);
#pragma omp parallel for
        for (int i = 0; i < n; ++i) {
#pragma omp critical
            ++counts[2];
            omp_set_lock(&lock);
            ++counts[3];
            omp_unset_lock(&lock);
        }
        omp_destroy_lock(&lock);
    }
    return (long)real + sum_of(counts + 1, 3);
}

static long messages(void) {
    int ready = 0;
#pragma omp target parallel num_threads(2) map(ready, a)
    {
        int value = 0;
#pragma omp single copyprivate(value)
        value = 3;
        if (omp_get_thread_num() == 0) {
            a[0] = value;
#pragma omp flush
#pragma omp atomic write
            ready = 1;
        } else {
            for (int seen = 0; !seen;) {
#pragma omp atomic read acquire
                seen = ready;
            }
            a[0] += value;
        }
    }
    return a[0];
}

static long tasks(void) {
    int sum = 0;
    int parts[n];
#pragma omp target parallel map(sum) map(alloc : parts)
#pragma omp single
    {
        sum = fibonacci(11);
        for (int i = 0; i < n; ++i) {
#pragma omp task depend(out : parts[i]) untied
            put(&parts[i], i);
#pragma omp task depend(in : parts[i]) depend(mutexinoutset : sum)
            sum += parts[i];
        }
#pragma omp taskwait
#pragma omp taskloop grainsize(7) reduction(+ : sum)
        for (int i = 0; i < n; ++i) {
            sum += parts[i]++;
        }
#pragma omp taskgroup
        {
#pragma omp task
            {
#pragma omp task
                ++sum;
            }
        }
        ++sum;
    }
#pragma omp target map(sum)
    {
#pragma omp task shared(sum)
        ++sum;
#pragma omp task shared(sum)
        ++sum;
    }
    return sum;
}

static long deferred_directives(void) {
    int half = 0;
    for (int first = 0; first < n; first += n / 2) {
#pragma omp target map(from : b[first : n / 2]) map(a) nowait depend(out : b[first])
        for (int i = first; i < first + (n / 2); ++i) {
            b[i] = a[i];
        }
    }
    const long unchanged = sum_of(a, n);
#pragma omp taskwait depend(in : b[0])
    half = b[5];
#pragma omp task depend(in : b[n / 2]) depend(out : half) shared(half)
    half += b[n - 1];
#pragma omp target map(half) nowait depend(inout : half)
    ++half;
#pragma omp taskwait
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp target enter data map(to : a) nowait depend(out : a)
#pragma omp target nowait depend(inout : a)
        a[0] = 7;
#pragma omp target exit data map(from : a) nowait depend(inout : a)
    }
#pragma omp taskgroup
    {
#pragma omp target map(a) nowait
        ++a[0];
    }
    return unchanged + half + a[0];
}

int main(void) {
    long (*const parts[])(void) = {
        reductions, counters_from_outside, private_memory, chosen_by_number, promised_schedules, exclusion, messages,
        tasks,      deferred_directives};
    for (size_t index = 0; index < sizeof parts / sizeof *parts; ++index) {
        printf("%ld ", parts[index]());
    }
    puts("done");
    return 0;
}
