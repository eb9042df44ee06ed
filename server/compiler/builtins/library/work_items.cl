#include "server/contracts/work_item.h"

extern __global struct WorkItemIds gdb_offload_ids;

#define BY_DIMENSION(name, field, beyond)                                                          \
    OVERLOAD size_t name(uint dimension) {                                                         \
        return dimension < 3 ? gdb_offload_ids.field[dimension] : beyond;                          \
    }

BY_DIMENSION(get_global_id, global_id, 0)
BY_DIMENSION(get_local_id, local_id, 0)
BY_DIMENSION(get_group_id, group_id, 0)
BY_DIMENSION(get_global_offset, global_offset, 0)
BY_DIMENSION(get_global_size, global_size, 1)
BY_DIMENSION(get_local_size, local_size, 1)
BY_DIMENSION(get_enqueued_local_size, enqueued_local_size, 1)
BY_DIMENSION(get_num_groups, group_count, 1)

#define SCALAR(name, field)                                                                        \
    OVERLOAD uint name(void) { return gdb_offload_ids.field; }

SCALAR(get_work_dim, dimensions)
SCALAR(get_sub_group_id, sub_group_id)
SCALAR(get_sub_group_local_id, sub_group_local_id)
SCALAR(get_sub_group_size, sub_group_size)
SCALAR(get_max_sub_group_size, max_sub_group_size)
SCALAR(get_num_sub_groups, sub_group_count)
SCALAR(get_enqueued_num_sub_groups, enqueued_sub_group_count)

OVERLOAD size_t get_global_linear_id(void) {
    size_t id = 0;
    for (int dimension = 2; dimension >= 0; --dimension) {
        id = id * get_global_size(dimension) + get_global_id(dimension) -
             get_global_offset(dimension);
    }
    return id;
}

OVERLOAD size_t get_local_linear_id(void) {
    return gdb_offload_ids.local_index;
}

#define CLOCK(scope)                                                                               \
    OVERLOAD ulong clock_read_##scope(void) { return __builtin_readcyclecounter(); }               \
    OVERLOAD uint2 clock_read_hilo_##scope(void) { return as_uint2(clock_read_##scope()); }

CLOCK(device)
CLOCK(work_group)
CLOCK(sub_group)
