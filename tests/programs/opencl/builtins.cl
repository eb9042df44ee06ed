// Kernels for run_kernel, one for each family of built-ins. The executor must match the vendor.
int position(void) {
    return get_global_id(0); // @position
}

__kernel void ids(__global int* out) {
    const int x = position() - get_global_offset(0);
    const int y = get_global_id(1) - get_global_offset(1);
    const int z = get_global_id(2) - get_global_offset(2);
    int code = get_work_dim();
    for (uint axis = 0; axis < 3; ++axis) {
        code = code * 7 + get_global_id(axis) + 3 * get_local_id(axis) + 5 * get_group_id(axis) +
               11 * get_num_groups(axis) + 13 * get_local_size(axis);
    }
    out[(z * get_global_size(1) + y) * get_global_size(0) + x] = code;
}

inline float fused(float a, float b, float c) {
    return a * b + c;
}

__kernel void arithmetic(__global int* out) {
    const int i = position();
    const float x = 0.37f * i;
    const float4 v = (float4)(x, 1, 2, 3);
    float whole;
    const float sum = sin(x) + exp(x / 9) + pow(x + 1, 1.5f) + dot(v, v) + fract(x, &whole) + whole +
                      tgamma(x / 4 + 1) + smoothstep(0.f, 4.f, v).x + cross(v, v.wzyx).y + sinh(x / 5.0);
    out[i] = (int)(sum * 10) + mad_hi(i << 27, 1000, 3) + clz(i) + rotate(i, 3) +
             convert_uchar_sat(i * 40) + shuffle((int4)(1, 2, 3, 4), (uint2)(i, 1)).x +
             (as_int(fused(x, 1.1f, -x)) & 0xff);
}

__kernel void atomics(__global int* out) {
    __local int count;
    const int i = position();
    if (get_local_id(0) == 0) {
        count = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count);
    atomic_add(out, i);
    atomic_min(out + 1, -i);
    atomic_max((__global uint*)out + 2, (uint)-i);
    atomic_xor(out + 3, i * i);
    atom_add((__global long*)(out + 4), (long)i << 30);
    atomic_cmpxchg(out + 6, 0, 42);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_xchg(out + 7, count);
}

__kernel void copies(__global int* out) {
    __local int3 tile[4];
    const int i = position();
    vstore4((int4)(i, i + 1, i + 2, 0), i, out);
    barrier(CLK_GLOBAL_MEM_FENCE);
    event_t copied = async_work_group_strided_copy(tile, (__global int3*)out, 4, 2, 0);
    wait_group_events(1, &copied);
    ushort bits;
    vstore_half(0.5f * i, 0, (half*)&bits);
    out[i] = tile[i % 4].z * 100 + (int)(2 * vload_half(0, (half*)&bits));
}

__kernel void printing(__global int* out) {
    if (position() == 2) {
        printf("%d %5.2f %s %#x %v2d %.1v4hlf %c %lu%%\n", -7, 2.5f, "text", 255u, (int2)(1, -2),
               (float4)(1, 2, 3, 4), 'z', 1ul << 40);
    }
}

__kernel void hazards(__global int* out) {
    const int i = position();
    int large[40000];
    for (int at = 0; at < 40000; ++at) {
        large[at] = at * i;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const int quotient = 12 / i;
    out[i] = large[39999 - out[i]] + (i == 0 ? 0 : quotient);
}

__kernel void macros(__global int* out) {
    out[position()] = __OPENCL_VERSION__ + __OPENCL_C_VERSION__;
#ifdef cl_khr_fp16
    out[position()] += 1000;
#endif
#if defined(__SPIR__)
    out[position()] += 20000;
#endif
#ifdef __x86_64__
    out[position()] += 300000 * __x86_64__;
#endif
}

#if __OPENCL_C_VERSION__ >= 200
__kernel void c11_atomics(__global int* out) {
    __global atomic_int* cells = (__global atomic_int*)out;
    const int i = position();
    atomic_fetch_add_explicit(cells, i, memory_order_relaxed, memory_scope_device);
    atomic_fetch_max_explicit(cells + 1, i, memory_order_relaxed, memory_scope_device);
    int seen = atomic_load_explicit(cells + 2, memory_order_relaxed, memory_scope_device);
    while (!atomic_compare_exchange_strong_explicit(cells + 2, &seen, seen + 3, memory_order_relaxed,
                                                    memory_order_relaxed, memory_scope_device)) {
    }
    atomic_store_explicit(cells + 3, ctz(48), memory_order_relaxed, memory_scope_device);
}
#endif

#if __OPENCL_C_VERSION__ == 200
__kernel void collectives(__global int* out) {
    const int i = position() + 100 * get_global_id(1);
    out[get_global_linear_id()] =
        work_group_reduce_add(i) + work_group_scan_exclusive_max(i + 1) % 1000 +
        work_group_broadcast(i, 2, get_local_size(1) - 1) + work_group_any(i == 3) +
        (int)work_group_scan_inclusive_add(0.5f * i) + get_enqueued_local_size(0);
}

__attribute__((intel_reqd_sub_group_size(4))) __kernel void sub_groups(__global int* out) {
    const int i = position() + 100 * get_global_id(1);
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_linear_id()] =
        sub_group_reduce_add(i) + sub_group_scan_inclusive_min(-i) + sub_group_broadcast(i, 0) +
        sub_group_all(i < 4) + 1000 * get_sub_group_id() + 10000 * get_sub_group_size() +
        100000 * get_num_sub_groups() + intel_sub_group_shuffle_xor(i, 1);
}

int space_of(int* pointer) {
    return (to_global(pointer) != 0) + 2 * (to_local(pointer) != 0) + 4 * (to_private(pointer) != 0);
}

__kernel void spaces(__global int* out) {
    __local int shared;
    int own = 0;
    out[position()] = 100 * space_of(out) + 10 * space_of(&shared) + space_of(&own);
}
#endif
