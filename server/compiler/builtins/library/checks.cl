// The common cases of a checked access, which a fast copy inlines. Each function returns false to
// leave the access to the engine. server/engine/memory/races.cpp has the whole rule for races, and
// server/contracts/check_state.h describes stamps.
#include "server/contracts/check_state.h"

extern __global struct CheckState gdb_offload_state;

#define INLINE __attribute__((always_inline))
#define SHADOW(Type, address) (*(__global Type*)(address))
typedef __constant struct AreaHeader* AreaHeaderPointer;
typedef ushort Loose2 __attribute__((aligned(1)));
typedef uint Loose4 __attribute__((aligned(1)));
typedef ulong Loose8 __attribute__((aligned(1)));

static INLINE bool is_inside(ulong offset, ulong size, ulong limit) {
    return offset < __builtin_elementwise_sub_sat(limit, size - 1);
}

#define ITEM_BITS ((1ul << stamp_epoch_shift) - (1ul << stamp_item_shift))

/// `tag` is the stamp's site and flags. An asynchronous copy's also has a number, which stands in
/// for the work-item's.
static INLINE ulong own_stamp(ulong tag) {
    return gdb_offload_state.epoch | tag |
           (tag & ITEM_BITS ? 0 : gdb_offload_ids.local_index << stamp_item_shift);
}

/// Whether an earlier command or a barrier orders the stamped access before the current one.
static INLINE bool is_fenced(AreaHeaderPointer area, ulong stamp) {
    return stamp < area->settled || stamp - gdb_offload_state.fenced_from[area->is_local] <
                                          gdb_offload_state.fenced_span[area->is_local];
}

/// Whether the running work-item made the stamped access.
static INLINE bool is_own(ulong stamp, ulong tag) {
    return ((stamp ^ own_stamp(tag & ITEM_BITS)) & ITEM_BITS) == 0 &&
           (long)stamp >= (long)gdb_offload_state.fenced_from[0];
}

/// Records a read of one word, unless it might be a race.
static INLINE bool stamp_read(AreaHeaderPointer area, ulong offset, ulong tag) {
    const ulong write = SHADOW(ulong, area->writes + 2 * offset);
    const ulong read = SHADOW(ulong, area->reads + 2 * offset);
    if (!is_fenced(area, write) && !is_own(write, tag)) {
        return false;
    }
    if (is_fenced(area, read)) {
        SHADOW(ulong, area->reads + 2 * offset) = own_stamp(tag);
        return true;
    }
    // A negative stamp means that the engine keeps a longer history for this word.
    if ((long)read < (long)gdb_offload_state.concurrent_from || ((read & ~tag) & stamp_qualified)) {
        return false;
    }
    if (!(read & stamp_shared) && !is_own(read, tag)) {
        SHADOW(ulong, area->reads + 2 * offset) = read | stamp_shared;
    }
    return true;
}

static INLINE bool stamp_write(AreaHeaderPointer area, ulong offset, ulong tag) {
    const ulong write = SHADOW(ulong, area->writes + 2 * offset);
    const ulong read = SHADOW(ulong, area->reads + 2 * offset);
    if ((is_fenced(area, write) || (is_own(write, tag) && !(write & stamp_shared))) &&
        (is_fenced(area, read) || (is_own(read, tag) && !(read & stamp_shared)))) {
        SHADOW(ulong, area->writes + 2 * offset) = own_stamp(tag);
        return true;
    }
    return false;
}

// From here on, the size is 1, 2 or a multiple of 4.

/// In a parallel run, notes in `marks` that this thread used these words. Returns false if they are
/// out of bounds, or if the engine has yet to save their block.
static INLINE bool leave_mark(AreaHeaderPointer area, ulong offset, ulong size, ulong limit,
                              ulong marks) {
    const ulong last = offset + size - 1;
    if (!is_inside(offset, size, limit) ||
        (SHADOW(uchar, area->saved_blocks + (offset >> mark_block_shift)) &
         SHADOW(uchar, area->saved_blocks + (last >> mark_block_shift))) == 0) {
        return false;
    }
    __builtin_memset((__global uchar*)(marks + offset / 4), 1, (size + 3) / 4);
    SHADOW(uchar, marks + last / 4) = 1;
    return true;
}

static INLINE bool has_unwritten(AreaHeaderPointer area, ulong offset, ulong size) {
    const ulong shadow = area->shadow + offset;
    ulong codes = size == 1 ? SHADOW(uchar, shadow) : size == 2 ? SHADOW(Loose2, shadow) : 0;
    for (ulong at = 0; at + 8 <= size; at += 8) {
        codes |= SHADOW(Loose8, shadow + at);
    }
    if (size & 4) {
        codes |= SHADOW(Loose4, shadow + size - 4);
    }
    return codes != 0;
}

INLINE bool gdb_offload_try_read(AreaHeaderPointer area, ulong address, ulong size,
                                 ulong alignment, ulong tag, bool races) {
    const ulong offset = address - area->base;
    if (__builtin_expect(offset & (alignment - 1), 0)) {
        return false;
    }
    if (__builtin_expect(!is_inside(offset, size, area->readable), 0) &&
        !leave_mark(area, offset, size, area->marked_readable, area->read_marks)) {
        return false;
    }
    if (has_unwritten(area, offset, size)) {
        return false;
    }
    if (!races || area->writes == 0) {
        return true;
    }
    bool done = ((offset | size) & 3) == 0;
    for (ulong at = 0; at < size; at += 4) {
        done = done && stamp_read(area, offset + at, tag);
    }
    return done;
}

INLINE bool gdb_offload_try_write(AreaHeaderPointer area, ulong address, ulong size,
                                  ulong alignment, ulong tag, bool races) {
    const ulong offset = address - area->base;
    if (__builtin_expect(offset & (alignment - 1), 0)) {
        return false;
    }
    if (!is_inside(offset, size, area->writable) &&
        !leave_mark(area, offset, size, area->marked_writable, area->write_marks)) {
        return false;
    }
    if (races && area->writes != 0) {
        bool done = ((offset | size) & 3) == 0;
        for (ulong at = 0; at < size; at += 4) {
            done = done && stamp_write(area, offset + at, tag);
        }
        if (!done) {
            return false;
        }
    }
    __builtin_memset((__global uchar*)(area->shadow + offset), 0, size);
    return true;
}
