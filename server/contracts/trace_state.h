// Where traced code leaves its addresses. Read as C++ by the agent, and as OpenCL C by the
// built-ins.
#pragma once

enum {
    trace_lanes = 32, ///< So many work-items of a group make their accesses together.
    /// A lane's later accesses are not compared with its neighbours', which bounds the memory.
    trace_compared_rows = 4096,
    trace_rows = trace_compared_rows + 256,
    /// This bit of an entry says that the work-item has just entered the loop, or is in none.
    trace_fresh_shift = 63,
};

/// One load or store of the source, and what the running lanes have done there.
struct TraceTable {
    unsigned long turn; ///< Whose entries these are: the epoch, plus the work-item's index / lanes.
    unsigned long rows; ///< Row N holds each lane's Nth address.
    unsigned int counts[trace_lanes];
};

struct TraceState {
    unsigned long tables; ///< A TraceTable for each of the manifest's accesses.
    unsigned long epoch;  ///< Each work-group and each barrier advances it.
};
