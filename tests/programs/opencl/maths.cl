// Makes each call that calls.h lists, on vectors of N (nothing for scalars) numbers of type T. The
// inputs and the results are rows of doubles, which hold every type's numbers exactly.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#define JOIN(a, b, c) a##b##c
#define NAME(a, b, c) JOIN(a, b, c)
#define VECTOR(type) NAME(type, N, )
#define CONVERT(type, mode) NAME(convert_, VECTOR(type), mode)
#define AS(type) NAME(as_, VECTOR(type), )
#define ROW(rows, number) rows[(number) * get_global_size(0) + get_global_id(0)]
#define FIRST(number) *(__global const double*)&ROW(in, number)
#define CALL(...) ROW(out, row++) = CONVERT(double, )((__VA_ARGS__));

__kernel void apply(__global const VECTOR(double) * in, __global VECTOR(double) * out) {
    const VECTOR(T) x = CONVERT(T, )(ROW(in, 0));
    const VECTOR(T) y = CONVERT(T, )(ROW(in, 1));
    const VECTOR(T) z = CONVERT(T, )(ROW(in, 2));
    const VECTOR(int) k = CONVERT(int, )(ROW(in, 3));
    const VECTOR(double) wide = ROW(in, 4);
    // The first lanes, for the overloads that mix vectors and scalars.
    const T y0 = FIRST(1);
    const T z0 = FIRST(2);
    const int k0 = FIRST(3);

    SPACE VECTOR(T) part;
    SPACE VECTOR(int) count;
    size_t row = 0;
#include "calls.h"
}
