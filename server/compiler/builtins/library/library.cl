// The built-ins that libclc lacks or gets wrong, and that are simplest to write in OpenCL C.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define OVERLOAD __attribute__((overloadable))

#define FOR_VECTORS(DEFINE, ...)                                                                   \
    DEFINE(2, __VA_ARGS__)                                                                         \
    DEFINE(3, __VA_ARGS__)                                                                         \
    DEFINE(4, __VA_ARGS__)                                                                         \
    DEFINE(8, __VA_ARGS__)                                                                         \
    DEFINE(16, __VA_ARGS__)

#define FOR_INTEGERS(DEFINE)                                                                       \
    DEFINE(char)                                                                                   \
    DEFINE(uchar)                                                                                  \
    DEFINE(short)                                                                                  \
    DEFINE(ushort)                                                                                 \
    DEFINE(int)                                                                                    \
    DEFINE(uint)                                                                                   \
    DEFINE(long)                                                                                   \
    DEFINE(ulong)

/// The body of a function that returns a vector, given the value of each `lane`.
#define BY_LANE(n, T, value)                                                                       \
    T##n lanes = 0;                                                                                \
    for (int lane = 0; lane < n; ++lane) {                                                         \
        lanes[lane] = value;                                                                       \
    }                                                                                              \
    return lanes;

#include "work_items.cl"

#include "arithmetic.cl"
#include "bfloat16.cl"
#include "bits.cl"
#include "checks.cl"
#include "maths.cl"
#include "memory.cl"
#include "packs.cl"
#include "sub_groups.cl"
#include "traces.cl"
