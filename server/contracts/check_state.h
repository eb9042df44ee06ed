// What checked code reads without calling the agent. Read as C++ by the agent and the compiler, and
// as OpenCL C by the built-ins.
#pragma once

/// The memory that a pointer may reach, by its provenance. Constant during a launch.
struct AreaHeader {
    unsigned long base;
    unsigned long readable; ///< Its size, or 0 if every read needs the agent.
    unsigned long writable;
    unsigned long shadow;  ///< A byte for each byte: 0 if it was written.
    unsigned long writes;  ///< A stamp for each four bytes; 0 if races are not checked.
    unsigned long reads;   ///< Likewise.
    unsigned long settled; ///< Smaller stamps are from commands that precede this launch.
    unsigned long is_local;
    /// While several threads run a launch that writes it, these take the place of its sizes above.
    unsigned long marked_readable;
    unsigned long marked_writable;
    /// This thread's bytes of its Footprint. One for each block, which is 0 until the agent has
    /// saved that; and one for each word.
    unsigned long entered;
    unsigned long read_marks;
    unsigned long write_marks;
};

enum { mark_block_shift = 13 };

/// A stamp records an access. From the top: the epoch, which every synchronisation advances, the
/// work-item's index in its group, the site, and two flags.
enum {
    stamp_epoch_shift = 30,
    stamp_item_shift = 17,
    stamp_site_shift = 2,
    stamp_shared = 2, ///< Other work-items did the same, unordered.
    /// On a read: it tolerates atomic writes. On an atomic write: its scope is the work-group.
    stamp_qualified = 1,
};

struct CheckState {
    unsigned long epoch; ///< As a stamp.
    /// For global and local memory: barriers have ordered the stamps in this range.
    unsigned long fenced_from[2];
    unsigned long fenced_span[2];
    /// A stamp from here on that no barrier has ordered is concurrent, unless it is the item's own.
    unsigned long concurrent_from;
    /// Set before a call into library code: the user's line that stands for it.
    unsigned int site;
    /// Set before a collective: which call it is, and the memory that it orders.
    unsigned int meeting;
    unsigned int meeting_fence;
};
