// The functions of ballot masks. None of them waits for another lane.

/// The mask of the lanes before `end`.
static uint4 lanes_before(uint end) {
    uint4 mask;
    for (uint word = 0; word < 4; ++word) {
        const uint first = 32 * word;
        mask[word] = end <= first ? 0 : end - first >= 32 ? ~0U : (1U << (end - first)) - 1;
    }
    return mask;
}

static uint4 lanes_between(uint begin, uint end) { return lanes_before(end) & ~lanes_before(begin); }

static uint count_before(uint4 mask, uint end) {
    mask &= lanes_before(end);
    return __builtin_popcountl(as_ulong(mask.lo)) + __builtin_popcountl(as_ulong(mask.hi));
}

#define OWN_LANE get_sub_group_local_id()

OVERLOAD uint4 get_sub_group_eq_mask(void) { return lanes_between(OWN_LANE, OWN_LANE + 1); }
OVERLOAD uint4 get_sub_group_ge_mask(void) { return lanes_between(OWN_LANE, get_sub_group_size()); }
OVERLOAD uint4 get_sub_group_gt_mask(void) {
    return lanes_between(OWN_LANE + 1, get_sub_group_size());
}
OVERLOAD uint4 get_sub_group_le_mask(void) { return lanes_before(OWN_LANE + 1); }
OVERLOAD uint4 get_sub_group_lt_mask(void) { return lanes_before(OWN_LANE); }

OVERLOAD int sub_group_ballot_bit_extract(uint4 mask, uint lane) {
    return (mask[lane / 32 % 4] >> lane % 32) & 1;
}

OVERLOAD int sub_group_inverse_ballot(uint4 mask) {
    return sub_group_ballot_bit_extract(mask, OWN_LANE);
}

OVERLOAD uint sub_group_ballot_bit_count(uint4 mask) {
    return count_before(mask, get_sub_group_size());
}

OVERLOAD uint sub_group_ballot_inclusive_scan(uint4 mask) { return count_before(mask, OWN_LANE + 1); }
OVERLOAD uint sub_group_ballot_exclusive_scan(uint4 mask) { return count_before(mask, OWN_LANE); }

OVERLOAD uint sub_group_ballot_find_lsb(uint4 mask) {
    const ulong2 bits = as_ulong2(mask & lanes_before(get_sub_group_size()));
    return bits.lo != 0 ? __builtin_ctzl(bits.lo) : bits.hi != 0 ? 64 + __builtin_ctzl(bits.hi) : -1;
}

OVERLOAD uint sub_group_ballot_find_msb(uint4 mask) {
    const ulong2 bits = as_ulong2(mask & lanes_before(get_sub_group_size()));
    return bits.hi != 0   ? 127 - __builtin_clzl(bits.hi)
           : bits.lo != 0 ? 63 - __builtin_clzl(bits.lo)
                          : -1;
}

// The wait that follows is the whole barrier.
OVERLOAD void intel_work_group_barrier_arrive(cl_mem_fence_flags flags) {}
OVERLOAD void intel_work_group_barrier_arrive(cl_mem_fence_flags flags, memory_scope scope) {}
