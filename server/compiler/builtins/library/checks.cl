// The common cases of a checked access, which a fast copy inlines. Each returns false to leave the
// access to the agent. server/engine/memory/races.cpp has the whole rule.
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

static INLINE ulong own_stamp(void) {
    return gdb_offload_state.epoch | gdb_offload_ids.local_index << stamp_item_shift;
}

static INLINE bool is_fenced(AreaHeaderPointer region, ulong stamp) {
    return stamp < region->settled || stamp - gdb_offload_state.fenced_from[region->is_local] <
                                          gdb_offload_state.fenced_span[region->is_local];
}

static INLINE bool is_own(ulong stamp) {
    const ulong item_bits = (1ul << stamp_epoch_shift) - (1ul << stamp_item_shift);
    return ((stamp ^ own_stamp()) & item_bits) == 0 &&
           (long)stamp >= (long)gdb_offload_state.fenced_from[0];
}

/// `mark` is the stamp's site and flags.
static INLINE bool stamp_read(AreaHeaderPointer region, ulong offset, ulong mark) {
    const ulong write = SHADOW(ulong, region->writes + 2 * offset);
    const ulong read = SHADOW(ulong, region->reads + 2 * offset);
    if (!is_fenced(region, write) && !is_own(write)) {
        return false;
    }
    if (is_fenced(region, read)) {
        SHADOW(ulong, region->reads + 2 * offset) = own_stamp() | mark;
        return true;
    }
    // A negative stamp says that the word has more to it than these two.
    if ((long)read < (long)gdb_offload_state.concurrent_from || ((read & ~mark) & stamp_qualified)) {
        return false;
    }
    if (!(read & stamp_shared) && !is_own(read)) {
        SHADOW(ulong, region->reads + 2 * offset) = read | stamp_shared;
    }
    return true;
}

static INLINE bool stamp_write(AreaHeaderPointer region, ulong offset, ulong mark) {
    const ulong write = SHADOW(ulong, region->writes + 2 * offset);
    const ulong read = SHADOW(ulong, region->reads + 2 * offset);
    if ((is_fenced(region, write) || (is_own(write) && !(write & stamp_shared))) &&
        (is_fenced(region, read) || (is_own(read) && !(read & stamp_shared)))) {
        SHADOW(ulong, region->writes + 2 * offset) = own_stamp() | mark;
        return true;
    }
    return false;
}

// From here on, the size is 1, 2 or a multiple of 4.

static INLINE bool leave_mark(AreaHeaderPointer region, ulong offset, ulong size, ulong limit,
                              ulong marks) {
    const ulong last = offset + size - 1;
    if (!is_inside(offset, size, limit) ||
        (SHADOW(uchar, region->entered + (offset >> mark_block_shift)) &
         SHADOW(uchar, region->entered + (last >> mark_block_shift))) == 0) {
        return false;
    }
    __builtin_memset((__global uchar*)(marks + offset / 4), 1, (size + 3) / 4);
    SHADOW(uchar, marks + last / 4) = 1;
    return true;
}

INLINE bool gdb_offload_try_read(AreaHeaderPointer region, ulong address, ulong size, ulong mark,
                                 bool races) {
    const ulong offset = address - region->base;
    if (__builtin_expect(!is_inside(offset, size, region->readable), 0) &&
        !leave_mark(region, offset, size, region->marked_readable, region->read_marks)) {
        return false;
    }
    const ulong shadow = region->shadow + offset;
    ulong unwritten = size == 1 ? SHADOW(uchar, shadow) : size == 2 ? SHADOW(Loose2, shadow) : 0;
    for (ulong at = 0; at + 8 <= size; at += 8) {
        unwritten |= SHADOW(Loose8, shadow + at);
    }
    if (size & 4) {
        unwritten |= SHADOW(Loose4, shadow + size - 4);
    }
    if (unwritten != 0) {
        return false;
    }
    if (!races || region->writes == 0) {
        return true;
    }
    bool done = ((offset | size) & 3) == 0;
    for (ulong at = 0; at < size; at += 4) {
        done = done && stamp_read(region, offset + at, mark);
    }
    return done;
}

INLINE bool gdb_offload_try_write(AreaHeaderPointer region, ulong address, ulong size, ulong mark,
                                  bool races) {
    const ulong offset = address - region->base;
    if (!is_inside(offset, size, region->writable) &&
        !leave_mark(region, offset, size, region->marked_writable, region->write_marks)) {
        return false;
    }
    if (races && region->writes != 0) {
        bool done = ((offset | size) & 3) == 0;
        for (ulong at = 0; at < size; at += 4) {
            done = done && stamp_write(region, offset + at, mark);
        }
        if (!done) {
            return false;
        }
    }
    __builtin_memset((__global uchar*)(region->shadow + offset), 0, size);
    return true;
}
