// A traced copy inlines this before each access, to append the address to that access's trace
// table.
#include "server/contracts/trace_state.h"

extern __global struct TraceState gdb_offload_trace;
void gdb_offload_make_room(uint access);

typedef uint16 LooseCounts __attribute__((aligned(4)));

static INLINE __global struct TraceTable* table_of(uint access) {
    return (__global struct TraceTable*)gdb_offload_trace.tables + access;
}

static INLINE __global ulong* entry_at(__global struct TraceTable* table, ulong row, ulong lane) {
    return (__global ulong*)table->rows + row * trace_lanes + lane;
}

INLINE void gdb_offload_try_trace(uint access, ulong address, ulong fresh) {
    __global struct TraceTable* table = table_of(access);
    const ulong item = gdb_offload_ids.local_index;
    const ulong lane = item % trace_lanes;
    if (__builtin_expect(table->turn != gdb_offload_trace.epoch + item / trace_lanes ||
                         table->counts[lane] == trace_rows, 0)) {
        gdb_offload_make_room(access);
    }
    *entry_at(table, table->counts[lane]++, lane) = address | fresh;
}

/// Lanes that are in step share a row. Otherwise each appends its entry in turn.
static __attribute__((noinline)) void trace_some_lanes(uint access, ulong16 entries, uint lanes) {
    const ulong first = gdb_offload_ids.local_index;
    const ulong lane = first % trace_lanes;
    __global struct TraceTable* table = table_of(access);
    const uint row = table->counts[lane + __builtin_ctz(lanes)];
    if (lane + pack_lanes <= trace_lanes && row < trace_rows) {
        const long16 is_active = ((ulong16)1 << COUNTING & lanes) != 0;
        const int16 steps = __builtin_convertvector(is_active, int16);
        __global LooseCounts* counts = (__global LooseCounts*)&table->counts[lane];
        if (__builtin_reduce_or((*counts ^ row) & as_uint16(steps)) == 0) {
            __global LooseLongs* place = (__global LooseLongs*)entry_at(table, row, lane);
            *place = is_active ? entries : *place;
            *counts -= as_uint16(steps);
            return;
        }
    }
    const union {
        ulong16 all;
        ulong each[pack_lanes];
    } copy = {entries};
    for (; lanes != 0; lanes &= lanes - 1) {
        gdb_offload_ids.local_index = first + __builtin_ctz(lanes);
        gdb_offload_try_trace(access, copy.each[__builtin_ctz(lanes)], 0);
    }
    gdb_offload_ids.local_index = first;
}

/// Appends the entries of a pack, which mostly all belong in one row of the table.
INLINE void gdb_offload_try_trace_pack(uint access, ulong16 entries, uint lanes) {
    __global struct TraceTable* table = table_of(access);
    const ulong item = gdb_offload_ids.local_index;
    const ulong lane = item % trace_lanes;
    if (table->turn != gdb_offload_trace.epoch + item / trace_lanes) {
        gdb_offload_make_room(access);
    }
    __global LooseCounts* counts = (__global LooseCounts*)&table->counts[lane];
    const uint row = table->counts[lane];
    if (lanes == all_lanes && row < trace_rows && __builtin_reduce_or(*counts ^ row) == 0) {
        *(__global LooseLongs*)entry_at(table, row, lane) = entries;
        *counts = row + 1;
    } else {
        trace_some_lanes(access, entries, lanes);
    }
}
