// The structures with which a checked kernel decides the common cases itself, without calling the
// engine. The engine and the compiler read this file as C++, and the built-ins read it as OpenCL C,
// so addresses are held as integers.
#pragma once

/// Describes an area: the buffer, allocation or variable that a pointer was derived from, and that
/// it must stay inside. It does not change during a launch.
struct AreaHeader {
    unsigned long base;
    unsigned long readable; ///< The size for reads, or 0 if the engine must check every read.
    /// The size for writes, or 0 if the engine must check every write.
    unsigned long writable;
    /// The address of the shadow, which has a code for each byte of the area.
    unsigned long shadow;
    /// The address of the stamps of the last writes, one for each four bytes. It is 0 if races are
    /// not checked.
    unsigned long writes;
    unsigned long reads; ///< The address of the stamps of the last reads, in the same form.
    /// A smaller stamp is from a command that is ordered before this launch, so it cannot race.
    unsigned long settled;
    unsigned long is_local;
    /// In a parallel run that writes this area, `readable` and `writable` are 0 and the sizes are
    /// here instead. Each access must then mark the words that it uses.
    unsigned long marked_readable;
    unsigned long marked_writable;
    /// The addresses of this thread's marks in a parallel run. `saved_blocks` has a byte for each
    /// block, which is 0 until the engine has saved that block. The other two have a byte for each
    /// word.
    unsigned long saved_blocks;
    unsigned long read_marks;
    unsigned long write_marks;
    /// The address of a pointer for each block: null, or to this thread's WordCounter for each
    /// word.
    unsigned long counters;
    /// In a parallel run, this may say that the area has no unwritten byte. It then never gets one.
    unsigned long is_all_written;
};

/// In a parallel run, each thread keeps its own sum of what it adds to a word atomically.
struct WordCounter {
    unsigned int sum;
    unsigned int is_used;
};

/// A parallel run saves memory in blocks of 2 to this power bytes.
enum { mark_block_shift = 13 };

/// A stamp records one access in 64 bits. From the highest bit down, it holds the epoch, the
/// work-item's index in its group, the site and two flags. The epoch is a counter that every
/// synchronisation advances.
enum {
    stamp_epoch_shift = 30,
    stamp_item_shift = 17,
    stamp_site_shift = 2,
    stamp_shared = 2, ///< Other work-items made the same access, and nothing ordered them.
    /// On a read, this says that the read does not race with atomic writes. On an atomic write, it
    /// says that the scope is only the work-group.
    stamp_qualified = 1,
};

/// The state of the checks for the running work-group.
struct CheckState {
    unsigned long epoch; ///< The current epoch, shifted to its place in a stamp.
    /// The range of stamps that a barrier has ordered before the running work-item. Index 0 is for
    /// global memory, and index 1 for local memory.
    unsigned long fenced_from[2];
    unsigned long fenced_span[2];
    /// Another work-item's stamp that is at least this large, and that no barrier has ordered, is
    /// certain to be concurrent with the running work-item.
    unsigned long concurrent_from;
    /// The kernel sets this to the user's line before it calls library code, so that findings in
    /// that code name the user's line.
    unsigned int site;
    /// The kernel sets these before a barrier or another collective. They identify the call, and
    /// give the fence flags of the memory that it orders.
    unsigned int meeting;
    unsigned int meeting_fence;
    /// While a work-item does its share of an asynchronous copy, this number takes the place of its
    /// index in stamps. It is 0 at other times.
    unsigned int copier;
    /// The kernel sets this before it calls a function that may end without a result.
    unsigned int result_is_used;
    /// Before a barrier, a vector copy says how many work-items of the pack have come to it.
    unsigned int arrived;
};
