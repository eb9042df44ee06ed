OVERLOAD void barrier(cl_mem_fence_flags);

// Work-items share one thread, but the host may be watching fine-grained SVM.
#define FENCE(name, ...)                                                                           \
    OVERLOAD void name(__VA_ARGS__) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

FENCE(mem_fence, cl_mem_fence_flags flags)
FENCE(read_mem_fence, cl_mem_fence_flags flags)
FENCE(write_mem_fence, cl_mem_fence_flags flags)
FENCE(atomic_work_item_fence, cl_mem_fence_flags flags, memory_order order, memory_scope scope)

// Each work-item copies its share at once, so a barrier is enough to wait for the whole copy.
OVERLOAD void wait_group_events(int count, event_t* events) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

#define COPY(T, To, From, to_stride, from_stride)                                                  \
    OVERLOAD event_t async_work_group_strided_copy(To T* to, const From T* from, size_t count,     \
                                                   size_t stride, event_t event) {                 \
        const size_t items = get_local_size(0) * get_local_size(1) * get_local_size(2);            \
        for (size_t at = get_local_linear_id(); at < count; at += items) {                         \
            to[at * to_stride] = from[at * from_stride];                                           \
        }                                                                                          \
        return event;                                                                              \
    }                                                                                              \
    OVERLOAD event_t async_work_group_copy(To T* to, const From T* from, size_t count,             \
                                           event_t event) {                                        \
        return async_work_group_strided_copy(to, from, count, 1, event);                           \
    }

#define TRANSFERS(n, T)                                                                            \
    COPY(T##n, __local, __global, 1, stride)                                                       \
    COPY(T##n, __global, __local, stride, 1)                                                       \
    OVERLOAD void prefetch(const __global T##n* data, size_t count) {}

#define ALL_TRANSFERS(T) TRANSFERS(, T) FOR_VECTORS(TRANSFERS, T)

FOR_INTEGERS(ALL_TRANSFERS)
ALL_TRANSFERS(half)
ALL_TRANSFERS(float)
ALL_TRANSFERS(double)

// libclc has no loads and stores of vectors of halves.
#define HALF_VECTORS(n, unused)                                                                    \
    OVERLOAD half##n vload##n(size_t index, const half* data) {                                    \
        BY_LANE(n, half, data[index * n + lane])                                                   \
    }                                                                                              \
    OVERLOAD void vstore##n(half##n value, size_t index, half* data) {                             \
        for (int lane = 0; lane < n; ++lane) {                                                     \
            data[index * n + lane] = value[lane];                                                  \
        }                                                                                          \
    }

FOR_VECTORS(HALF_VECTORS, )

#define BLOCK_COPY(To, From)                                                                       \
    OVERLOAD event_t async_work_group_copy_3D3D(                                                   \
        To void* to, size_t to_offset, const From void* from, size_t from_offset, size_t bytes,    \
        size_t width, size_t lines, size_t planes, size_t from_line, size_t from_plane,            \
        size_t to_line, size_t to_plane, event_t event) {                                          \
        const size_t items = get_local_size(0) * get_local_size(1) * get_local_size(2);            \
        for (size_t at = get_local_linear_id(); at < lines * planes; at += items) {                \
            const size_t target = to_offset + at % lines * to_line + at / lines * to_plane;        \
            const size_t source = from_offset + at % lines * from_line + at / lines * from_plane;  \
            __builtin_memcpy((To char*)to + target * bytes,                                        \
                             (const From char*)from + source * bytes, width * bytes);              \
        }                                                                                          \
        return event;                                                                              \
    }                                                                                              \
    OVERLOAD event_t async_work_group_copy_2D2D(                                                   \
        To void* to, size_t to_offset, const From void* from, size_t from_offset, size_t bytes,    \
        size_t width, size_t lines, size_t from_line, size_t to_line, event_t event) {             \
        return async_work_group_copy_3D3D(to, to_offset, from, from_offset, bytes, width, lines,   \
                                          1, from_line, 0, to_line, 0, event);                     \
    }

BLOCK_COPY(__local, __global)
BLOCK_COPY(__global, __local)

// This service gives the fence flag that covers an address, or 0 for private memory.
cl_mem_fence_flags gdb_offload_memory_kind(const void*);

OVERLOAD cl_mem_fence_flags get_fence(const void* address) {
    return gdb_offload_memory_kind(address);
}

#define CAST(name, Space, kind)                                                                    \
    Space void* name(void* address) {                                                              \
        return gdb_offload_memory_kind(address) == kind ? (Space void*)address : 0;                \
    }

CAST(__to_global, __global, CLK_GLOBAL_MEM_FENCE)
CAST(__to_local, __local, CLK_LOCAL_MEM_FENCE)
CAST(__to_private, __private, 0)
