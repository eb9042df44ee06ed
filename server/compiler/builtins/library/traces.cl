// What a traced copy inlines before each access.
#include "server/contracts/trace_state.h"

extern __global struct TraceState gdb_offload_trace;
void gdb_offload_make_room(uint access);

INLINE void gdb_offload_try_trace(uint access, ulong entry) {
    __global struct Probe* probe = (__global struct Probe*)gdb_offload_trace.probes + access;
    const ulong item = gdb_offload_ids.local_index;
    const ulong lane = item % trace_lanes;
    if (__builtin_expect(probe->turn != gdb_offload_trace.epoch + item / trace_lanes ||
                         probe->counts[lane] == trace_rows, 0)) {
        gdb_offload_make_room(access);
    }
    ((__global ulong*)probe->rows)[(ulong)probe->counts[lane]++ * trace_lanes + lane] = entry;
}
