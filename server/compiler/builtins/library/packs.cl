// The checks of checks.cl, for the 16 work-items of a pack at once. `lanes` has a bit for each of
// them that makes the access, and the ids are those of the first.
//
// A vector copy runs only as part of a parallel run. There a buffer has marks if the launch writes
// it, and its stamps below `settled` are all that come from earlier commands.

void gdb_offload_vouch(AreaHeaderPointer area, __private const void* address, ulong size, uint site,
                       uint alignment, uint writes);

enum { all_lanes = (1 << pack_lanes) - 1 };
#define COUNTING (ulong16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
typedef ulong16 LooseLongs __attribute__((aligned(8)));

static INLINE bool any_of_16(long16 conditions) {
    return __builtin_reduce_or(conditions) < 0;
}

static INLINE ulong lane_stamp(ulong tag, ulong lane) {
    return own_stamp(tag) + (lane << stamp_item_shift);
}

/// Whether all of `bytes` from `offset` on are written. `bytes` is a multiple of 16.
static INLINE bool is_written(AreaHeaderPointer area, ulong offset, ulong bytes) {
    typedef ulong2 Loose16 __attribute__((aligned(1)));
    typedef ulong4 Loose32 __attribute__((aligned(1)));
    if (area->is_all_written) {
        return true;
    }
    if (bytes == 16) {
        return __builtin_reduce_or(SHADOW(Loose16, area->shadow + offset)) == 0;
    }
    ulong4 codes = 0;
    for (ulong at = 0; at < bytes; at += 32) {
        codes |= SHADOW(Loose32, area->shadow + offset + at);
    }
    return __builtin_reduce_or(codes) == 0;
}

/// The stamps for the 16 words that begin `at` bytes into the pack's accesses.
static INLINE ulong16 own_stamps(ulong tag, ulong size, ulong at) {
    return own_stamp(tag) + (((at + 4 * COUNTING) / size) << stamp_item_shift);
}

static INLINE long16 are_fenced(AreaHeaderPointer area, ulong16 stamps) {
    return stamps < area->settled | stamps - gdb_offload_state.fenced_from[area->is_local] <
                                        gdb_offload_state.fenced_span[area->is_local];
}

static INLINE long16 are_own(ulong16 stamps, ulong16 own) {
    return ((stamps ^ own) & ITEM_BITS) == 0 &
           as_long16(stamps) >= (long)gdb_offload_state.fenced_from[0];
}

/// As stamp_read, for 16 words.
static __attribute__((noinline)) bool stamp_reads(AreaHeaderPointer area, ulong offset,
                                                  ulong16 own) {
    const ulong16 writes = SHADOW(LooseLongs, area->writes + 2 * offset);
    const ulong16 reads = SHADOW(LooseLongs, area->reads + 2 * offset);
    const long16 is_replaced = are_fenced(area, reads);
    if (!any_of_16(~(are_fenced(area, writes) & is_replaced))) {
        SHADOW(LooseLongs, area->reads + 2 * offset) = own;
        return true;
    }
    const long16 is_joined = as_long16(reads) >= (long)gdb_offload_state.concurrent_from &
                             (reads & ~own & stamp_qualified) == 0;
    const long16 is_ordered = are_fenced(area, writes) | are_own(writes, own);
    if (any_of_16(~(is_ordered & (is_replaced | is_joined)))) {
        return false;
    }
    SHADOW(LooseLongs, area->reads + 2 * offset) =
        is_replaced ? own : (are_own(reads, own) ? reads : reads | stamp_shared);
    return true;
}

static INLINE long16 may_overwrite(AreaHeaderPointer area, ulong16 stamps, ulong16 own) {
    return are_fenced(area, stamps) | (are_own(stamps, own) & ((stamps & stamp_shared) == 0));
}

/// As stamp_write, for 16 words.
static __attribute__((noinline)) bool stamp_writes(AreaHeaderPointer area, ulong offset,
                                                   ulong16 own) {
    const ulong16 writes = SHADOW(LooseLongs, area->writes + 2 * offset);
    const ulong16 reads = SHADOW(LooseLongs, area->reads + 2 * offset);
    if (any_of_16(~(are_fenced(area, writes) & are_fenced(area, reads))) &&
        any_of_16(~(may_overwrite(area, writes, own) & may_overwrite(area, reads, own)))) {
        return false;
    }
    SHADOW(LooseLongs, area->writes + 2 * offset) = own;
    return true;
}

/// Nothing in the launch can race with a read of a buffer that it does not write. So each word
/// only needs the stamp of its first reader, for the commands that follow.
static INLINE bool stamp_first_reads(AreaHeaderPointer area, ulong offset, ulong16 own) {
    const long16 reads = as_long16(SHADOW(LooseLongs, area->reads + 2 * offset));
    const long16 is_old = reads < (long)area->settled;
    if (any_of_16(is_old)) {
        if (any_of_16(reads)) {
            return false;
        }
        SHADOW(LooseLongs, area->reads + 2 * offset) = is_old ? own : as_ulong16(reads);
    }
    return true;
}

/// Marks the words of an access that lies in at most two blocks.
static INLINE bool mark_pack(AreaHeaderPointer area, ulong offset, ulong size, ulong limit,
                             ulong marks, uint lanes) {
    return lanes == all_lanes && leave_mark(area, offset, pack_lanes * size, limit, marks);
}

/// A group's rows lie far apart in a large image, where the processor cannot guess what comes next.
/// The groups to the right of this one will want what follows each row.
static INLINE void fetch_ahead(AreaHeaderPointer area, ulong offset, ulong bytes, bool races,
                               bool needs_writes) {
    const ulong ahead = offset + 2 * bytes;
    for (ulong at = 0; at < bytes && bytes <= 128; at += 64) {
        __builtin_prefetch((__private void*)(area->base + ahead + at));
        for (ulong half_way = 0; races && half_way <= 64; half_way += 64) {
            __builtin_prefetch((__private void*)(area->reads + 2 * (ahead + at) + half_way));
            if (needs_writes) {
                __builtin_prefetch((__private void*)(area->writes + 2 * (ahead + at) + half_way));
            }
        }
    }
}

/// The lanes read `size` bytes each, one after another from `address`.
INLINE bool gdb_offload_try_read_pack(AreaHeaderPointer area, ulong address, ulong size,
                                      ulong alignment, ulong tag, bool races, uint lanes) {
    const ulong offset = address - area->base;
    const ulong bytes = pack_lanes * size;
    fetch_ahead(area, offset, bytes, races, false);
    const bool is_unmarked = is_inside(offset, bytes, area->readable);
    if (((offset | size) & (alignment - 1)) ||
        (__builtin_expect(!is_unmarked, 0) &&
         !mark_pack(area, offset, size, area->marked_readable, area->read_marks, lanes)) ||
        !is_written(area, offset, bytes)) {
        return false;
    }
    if (!races || area->writes == 0) {
        return true;
    }
    bool done = lanes == all_lanes && ((offset | size) & 3) == 0;
    for (ulong at = 0; at < bytes; at += 64) {
        const ulong16 own = own_stamps(tag, size, at);
        done = done && (is_unmarked && !area->is_local ? stamp_first_reads(area, offset + at, own)
                                                       : stamp_reads(area, offset + at, own));
    }
    return done;
}

INLINE bool gdb_offload_try_write_pack(AreaHeaderPointer area, ulong address, ulong size,
                                       ulong alignment, ulong tag, bool races, uint lanes) {
    const ulong offset = address - area->base;
    const ulong bytes = pack_lanes * size;
    fetch_ahead(area, offset, bytes, races, true);
    if (((offset | size) & (alignment - 1)) || lanes != all_lanes ||
        (!is_inside(offset, bytes, area->writable) &&
         !mark_pack(area, offset, size, area->marked_writable, area->write_marks, lanes))) {
        return false;
    }
    if (races && area->writes != 0) {
        bool done = ((offset | size) & 3) == 0;
        for (ulong at = 0; at < bytes; at += 64) {
            done = done && stamp_writes(area, offset + at, own_stamps(tag, size, at));
        }
        if (!done) {
            return false;
        }
    }
    if (!is_written(area, offset, bytes)) {
        __builtin_memset((__global uchar*)(area->shadow + offset), 0, bytes);
    }
    return true;
}

/// One lane's read of an area that needs no marks, and no stamps but those of first readers.
static INLINE bool read_plainly(AreaHeaderPointer area, ulong address, ulong size, ulong alignment,
                                ulong stamp, bool races) {
    const ulong offset = address - area->base;
    if ((offset & (alignment - 1)) || !is_inside(offset, size, area->readable) ||
        (!area->is_all_written && has_unwritten(area, offset, size))) {
        return false;
    }
    if (!races || area->writes == 0) {
        return true;
    }
    if (area->is_local || ((offset | size) & 3)) {
        return false;
    }
    for (ulong at = 0; at < size; at += 4) {
        const long read = SHADOW(long, area->reads + 2 * (offset + at));
        if (read < (long)area->settled) {
            if (read < 0) {
                return false;
            }
            SHADOW(ulong, area->reads + 2 * (offset + at)) = stamp;
        }
    }
    return true;
}

/// All lanes read the same address.
INLINE bool gdb_offload_try_read_same(AreaHeaderPointer area, ulong address, ulong size,
                                      ulong alignment, ulong tag, bool races, uint lanes) {
    return read_plainly(area, address, size, alignment, lane_stamp(tag, __builtin_ctz(lanes)),
                        races);
}

/// The first and the last of the lanes.
INLINE uint gdb_offload_try_outer_lanes(uint lanes) {
    return (lanes & -lanes) | (1u << 31 >> __builtin_clz(lanes));
}

static INLINE uint site_in(ulong tag) {
    return (tag & ((1ul << stamp_item_shift) - 1)) >> stamp_site_shift;
}

/// Each lane has an address of its own. These two return only if all is well.
INLINE void gdb_offload_try_read_lanes(AreaHeaderPointer area, __private const ulong* addresses,
                                       ulong size, ulong alignment, ulong tag, bool races,
                                       uint lanes) {
    if (area->is_all_written && (!races || area->writes == 0)) {
        const ulong16 offsets = *(__private const LooseLongs*)addresses - area->base;
        const ulong16 bits = (ulong16)1 << COUNTING;
        const ulong limit = __builtin_elementwise_sub_sat(area->readable, size - 1);
        const long16 is_wrong = (offsets >= limit) | ((offsets & (alignment - 1)) != 0);
        if (!any_of_16(is_wrong & ((bits & lanes) != 0))) {
            return;
        }
    }
    const ulong first = gdb_offload_ids.local_index;
    const ulong stamp = own_stamp(tag);
    for (; lanes != 0; lanes &= lanes - 1) {
        const ulong lane = __builtin_ctz(lanes);
        const ulong address = addresses[lane];
        if (!read_plainly(area, address, size, alignment, stamp + (lane << stamp_item_shift),
                          races)) {
            gdb_offload_ids.local_index = first + lane;
            if (!gdb_offload_try_read(area, address, size, alignment, tag, races)) {
                gdb_offload_vouch(area, (__private void*)address, size, site_in(tag), alignment, 0);
            }
        }
    }
    gdb_offload_ids.local_index = first;
}

INLINE void gdb_offload_try_write_lanes(AreaHeaderPointer area, __private const ulong* addresses,
                                        ulong size, ulong alignment, ulong tag, bool races,
                                        uint lanes) {
    const ulong first = gdb_offload_ids.local_index;
    for (; lanes != 0; lanes &= lanes - 1) {
        const ulong lane = __builtin_ctz(lanes);
        const ulong address = addresses[lane];
        gdb_offload_ids.local_index = first + lane;
        if (!gdb_offload_try_write(area, address, size, alignment, tag, races)) {
            gdb_offload_vouch(area, (__private void*)address, size, site_in(tag), alignment, 1);
        }
    }
    gdb_offload_ids.local_index = first;
}

/// Adds to the thread's counter for a word, if the engine has checked an addition to it before. Any
/// other use of that word undoes the parallel run, so nothing more needs checking.
INLINE bool gdb_offload_try_count(AreaHeaderPointer area, ulong address, uint amount) {
    const ulong offset = address - area->base;
    if ((offset & 3) || !is_inside(offset, 4, area->marked_writable)) {
        return false;
    }
    const ulong block = SHADOW(ulong, area->counters + 8 * (offset >> mark_block_shift));
    __global struct WordCounter* counter =
        (__global struct WordCounter*)block + offset % (1 << mark_block_shift) / 4;
    if (block == 0 || !counter->is_used) {
        return false;
    }
    counter->sum += amount;
    return true;
}
