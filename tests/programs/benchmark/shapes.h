// What the OpenCL and the SYCL benchmark have in common: sizes, data, timing and output.
#pragma once

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { group = 256 };

typedef struct {
    int n;
    size_t items;
    size_t elements;
} Shape;

static inline Shape shape(int n, size_t items, size_t elements) {
    const Shape made = {n, items, elements};
    return made;
}

static inline int whole_groups(double count, int multiple) {
    return (int)fmax(1, round(count / multiple)) * multiple;
}

/// The work grows in step with `scale`.
static inline Shape shape_of(const char* kernel, double scale) {
    if (strcmp(kernel, "product") == 0 || strcmp(kernel, "stencil") == 0) {
        const int n = whole_groups(kernel[0] == 'p' ? 256 * cbrt(scale) : 2048 * sqrt(scale), 16);
        return shape(n, (size_t)n * n, (size_t)n * n);
    }
    if (strcmp(kernel, "sparse") == 0) {
        const int rows = whole_groups(262144 * scale, group);
        return shape(rows, rows, (size_t)16 * rows);
    }
    if (strcmp(kernel, "bodies") == 0) {
        const int count = whole_groups(2048 * sqrt(scale), group);
        return shape(count, count, (size_t)3 * count);
    }
    const int count = whole_groups(2097152 * scale, group);
    return shape(count, count, count);
}

static inline void make_data(Shape shape, float* values, int* indices) {
    unsigned state = 1;
    for (size_t at = 0; at < shape.elements; ++at) {
        state = (state * 1664525) + 1013904223;
        values[at] = (float)(state >> 28);
        indices[at] = (int)(state >> 8);
    }
}

typedef struct {
    double cpu;
    double wall;
} Times;

static inline double seconds(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + ((double)time.tv_nsec * 1e-9);
}

static inline Times now(void) {
    const Times times = {seconds(CLOCK_PROCESS_CPUTIME_ID), seconds(CLOCK_MONOTONIC)};
    return times;
}

static inline Times least_since(Times start, Times least) {
    const Times end = now();
    least.cpu = fmin(least.cpu, end.cpu - start.cpu);
    least.wall = fmin(least.wall, end.wall - start.wall);
    return least;
}

static inline void print_result(const char* kernel, Shape shape, const float* out, Times least) {
    const int counts = strcmp(kernel, "histogram") == 0;
    double checksum = 0;
    for (size_t at = 0; at < shape.elements; ++at) {
        int count = 0;
        memcpy(&count, &out[at], sizeof count);
        checksum += (double)(1 + (at % 7)) * (counts ? count : fabs((double)out[at]));
    }
    printf("cpu %g wall %g checksum %.9g\n", least.cpu, least.wall, checksum);
}
