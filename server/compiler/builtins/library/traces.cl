// A traced copy inlines this before each access, to append the address to that access's trace
// table.
#include "server/contracts/trace_state.h"

extern __global struct TraceState gdb_offload_trace;
void gdb_offload_make_room(uint access);

INLINE void gdb_offload_try_trace(uint access, ulong entry) {
    __global struct TraceTable* table = (__global struct TraceTable*)gdb_offload_trace.tables + access;
    const ulong item = gdb_offload_ids.local_index;
    const ulong lane = item % trace_lanes;
    if (__builtin_expect(table->turn != gdb_offload_trace.epoch + item / trace_lanes ||
                         table->counts[lane] == trace_rows, 0)) {
        gdb_offload_make_room(access);
    }
    ((__global ulong*)table->rows)[(ulong)table->counts[lane]++ * trace_lanes + lane] = entry;
}
