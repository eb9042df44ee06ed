// The tables in which a traced kernel records the addresses that it accesses. The engine reads this
// file as C++, and the built-ins read it as OpenCL C.
#pragma once

enum {
    /// The number of work-items, called lanes, that are modelled as making each access together.
    trace_lanes = 32,
    /// A lane's accesses beyond this number are not compared with its neighbours', which limits the
    /// size of a table.
    trace_compared_rows = 4096,
    trace_rows = trace_compared_rows + 256,
    /// This bit of an entry is set if the work-item has just entered the loop, or is not in a loop.
    trace_fresh_shift = 63,
};

/// The addresses that the running lanes have accessed at one load or store in the source.
struct TraceTable {
    /// Identifies the lanes that own the entries: the epoch plus the work-item's index divided by
    /// `trace_lanes`.
    unsigned long turn;
    unsigned long rows; ///< The address of the rows. Row N holds each lane's Nth address.
    unsigned int counts[trace_lanes];
};

struct TraceState {
    unsigned long tables; ///< The address of a TraceTable for each of the manifest's accesses.
    unsigned long epoch;  ///< A counter that each work-group and each barrier advances.
};
