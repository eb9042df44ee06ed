// Declares the built-ins of the extensions that clang's opencl-c.h leaves out. This is OpenCL C,
// and is read before a kernel's source. Each macro is removed again, since it is not the kernel's.
#pragma clang system_header
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define __overload __attribute__((overloadable, convergent))
#define __for_widths(declare, ...)                                                                 \
    declare(, __VA_ARGS__) declare(2, __VA_ARGS__) declare(4, __VA_ARGS__) declare(8, __VA_ARGS__)

#define __blocks(n, suffix, T, Space)                                                              \
    __overload T##n intel_sub_group_block_read##suffix##n(const Space T*);                         \
    __overload void intel_sub_group_block_write##suffix##n(Space T*, T##n);
#define __image_blocks(n, suffix, T, Access)                                                       \
    __overload T##n intel_sub_group_block_read##suffix##n(Access image2d_t, int2);                 \
    __overload void intel_sub_group_block_write##suffix##n(Access image2d_t, int2, T##n);
#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_read_write_images)
#define __read_write_blocks(n, suffix, T) __image_blocks(n, suffix, T, __read_write)
#else
#define __read_write_blocks(n, suffix, T)
#endif
#define __global_blocks(n, suffix, T)                                                              \
    __blocks(n, suffix, T, __global) __image_blocks(n, suffix, T, __read_only)                     \
    __image_blocks(n, suffix, T, __write_only) __read_write_blocks(n, suffix, T)

#define __shuffles(n, T)                                                                           \
    __overload T##n intel_sub_group_shuffle(T##n, uint);                                           \
    __overload T##n intel_sub_group_shuffle_xor(T##n, uint);                                       \
    __overload T##n intel_sub_group_shuffle_up(T##n, T##n, uint);                                  \
    __overload T##n intel_sub_group_shuffle_down(T##n, T##n, uint);                                \
    __overload T##n intel_sub_group_broadcast(T##n, uint);
#define __all_shuffles(T) __for_widths(__shuffles, T) __shuffles(3, T) __shuffles(16, T)

#define __combine(group, operation, T)                                                             \
    __overload T group##_reduce_##operation(T);                                                    \
    __overload T group##_scan_inclusive_##operation(T);                                            \
    __overload T group##_scan_exclusive_##operation(T);
#define __arithmetic(group, T)                                                                     \
    __combine(group, add, T) __combine(group, min, T) __combine(group, max, T)
#define __bitwise(T)                                                                               \
    __combine(work_group, mul, T) __combine(work_group, and, T) __combine(work_group, or, T)       \
    __combine(work_group, xor, T)

#ifdef cl_intel_subgroups_char
__for_widths(__global_blocks, _uc, uchar)
__global_blocks(16, _uc, uchar)
__all_shuffles(char)
__all_shuffles(uchar)
__arithmetic(intel_sub_group, char)
__arithmetic(intel_sub_group, uchar)
#endif

#ifdef cl_intel_subgroups_short
__global_blocks(16, _us, ushort)
#endif

#ifdef cl_intel_subgroups_long
__for_widths(__global_blocks, _ul, ulong)
#endif

#ifdef cl_intel_subgroup_local_block_io
__for_widths(__blocks, , uint, __local)
__for_widths(__blocks, _ui, uint, __local)
__for_widths(__blocks, _us, ushort, __local)
__for_widths(__blocks, _uc, uchar, __local)
__for_widths(__blocks, _ul, ulong, __local)
__blocks(16, _us, ushort, __local)
__blocks(16, _uc, uchar, __local)
#endif

#ifdef cl_intel_subgroup_buffer_prefetch
#define __prefetch(n, suffix, T)                                                                   \
    __overload void intel_sub_group_block_prefetch##suffix##n(const __global T*);
__for_widths(__prefetch, _ui, uint)
__for_widths(__prefetch, _us, ushort)
__for_widths(__prefetch, _uc, uchar)
__for_widths(__prefetch, _ul, ulong)
__prefetch(16, _us, ushort)
__prefetch(16, _uc, uchar)
#undef __prefetch
#endif

#ifdef cl_intel_split_work_group_barrier
__overload void intel_work_group_barrier_arrive(cl_mem_fence_flags);
__overload void intel_work_group_barrier_arrive(cl_mem_fence_flags, memory_scope);
__overload void intel_work_group_barrier_wait(cl_mem_fence_flags);
__overload void intel_work_group_barrier_wait(cl_mem_fence_flags, memory_scope);
#endif

#ifdef cl_intel_bfloat16_conversions
#define __bfloat16(n, unused)                                                                      \
    __overload ushort##n intel_convert_bfloat16##n##_as_ushort##n(float##n);                       \
    __overload float##n intel_convert_as_bfloat16##n##_float##n(ushort##n);
__for_widths(__bfloat16, )
__bfloat16(3, )
__bfloat16(16, )
#undef __bfloat16
#endif

#ifdef cl_khr_work_group_uniform_arithmetic
__bitwise(int)
__bitwise(uint)
__bitwise(long)
__bitwise(ulong)
__combine(work_group, logical_and, int)
__combine(work_group, logical_or, int)
__combine(work_group, logical_xor, int)
__combine(work_group, mul, float)
#ifdef cl_khr_fp64
__combine(work_group, mul, double)
#endif
#ifdef cl_khr_fp16
__combine(work_group, mul, half)
#endif
#endif

#ifdef cl_khr_extended_async_copies
#define __copies(To, From)                                                                         \
    __overload event_t async_work_group_copy_2D2D(To void*, size_t, const From void*, size_t,      \
                                                  size_t, size_t, size_t, size_t, size_t,          \
                                                  event_t);                                        \
    __overload event_t async_work_group_copy_3D3D(To void*, size_t, const From void*, size_t,      \
                                                  size_t, size_t, size_t, size_t, size_t, size_t,  \
                                                  size_t, size_t, event_t);
__copies(__local, __global)
__copies(__global, __local)
#undef __copies
#endif

#ifdef cl_khr_async_work_group_copy_fence
__overload void async_work_group_copy_fence(cl_mem_fence_flags);
#endif

#undef __overload
#undef __for_widths
#undef __blocks
#undef __image_blocks
#undef __read_write_blocks
#undef __global_blocks
#undef __shuffles
#undef __all_shuffles
#undef __combine
#undef __arithmetic
#undef __bitwise
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
