// Each kernel runs on one sub-group of eight lanes, and leaves one number for each lane in `out`.
#define KERNEL(name) __attribute__((intel_reqd_sub_group_size(8))) kernel void name(global int* out)
#define LANE ((int)get_sub_group_local_id())

int active(void) { return sub_group_ballot(1).x & 0xff; }

KERNEL(branches) {
    int seen;
    if (LANE % 2 == 0) {
        seen = active();
    } else {
        seen = active();
    }
    out[LANE] = seen << 8 | active();
}

KERNEL(late_branch) {
    int sum = 0;
    if (LANE >= 6) {
        sum = sub_group_non_uniform_reduce_add(LANE);
    }
    out[LANE] = sub_group_non_uniform_reduce_add(sum);
}

KERNEL(rounds) {
    for (int round = 0; round < 3; ++round) {
        if (LANE % 3 == round) {
            out[LANE] = active();
        }
    }
}

KERNEL(early_leavers) {
    if (LANE == 0) {
        return;
    }
    int sum = 0;
    for (int round = 0; round < LANE; ++round) {
        sum += sub_group_elect();
    }
    out[LANE] = 100 * sum + sub_group_broadcast_first(LANE) + 10 * sub_group_non_uniform_all_equal(sum);
}

KERNEL(shuffles) {
    int value = LANE;
    if (LANE >= 4) {
        value = sub_group_shuffle(value, 7);
    }
    out[LANE] = sub_group_shuffle(value, 7 - LANE);
}

KERNEL(clusters) { out[LANE] = sub_group_clustered_reduce_add(LANE, 4); }

KERNEL(masks) {
    const uint4 odd = sub_group_ballot(LANE % 2);
    out[LANE] = 1000 * sub_group_ballot_find_msb(odd) + 100 * sub_group_ballot_exclusive_scan(odd) +
                10 * sub_group_inverse_ballot(odd) +
                sub_group_ballot_bit_count(get_sub_group_gt_mask());
}

KERNEL(blocks) {
    local uchar bytes[16];
    intel_sub_group_block_write_uc2(bytes, (uchar2)(LANE, 10 + LANE));
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    intel_sub_group_block_write((global uint*)out, bytes[2 * LANE]);
}

KERNEL(bits) {
    const uint one = 1 + out[LANE];
    const int values[] = {bitfield_insert(0xff00U, 5 * one, 4, 8),
                          bitfield_extract_signed((uchar)(0x70 * one), 4, 3),
                          bitfield_extract_unsigned((char2)(-one), 2, 6).y,
                          bit_reverse((ushort)(3 * one)),
                          dot((uchar4)(200 * one), (char4)(-2)),
                          dot_acc_sat((char4)(100 * one), (char4)(100), INT_MAX - 5),
                          dot_4x8packed_su_int(0xff * one, 0xff),
                          shuffle((half2)(one, 7), (ushort2)(1, 0)).x};
    out[LANE] = values[LANE];
}

#ifdef cl_amd_media_ops
// No CPU's runtime has these extensions.
KERNEL(rotations) {
    out[LANE] = 10 * sub_group_rotate(LANE, 3) + sub_group_clustered_rotate(LANE, -1, 4);
}

KERNEL(others) {
    const uint one = 1 + out[LANE];
    const int values[] = {amd_bitalign(one, 0x100, 8),
                          amd_bfe(-256, 4 * one, 8U),
                          amd_sad(0x0a01 * one, 0x0305U, 100U),
                          amd_median3((int2)one, (int2)9, (int2)4).y,
                          arm_dot_acc((short2)(-3, 2), (short2)one, 10),
                          intel_convert_bfloat16_as_ushort(257.0F * one),
                          intel_convert_as_bfloat16_float((ushort)(0x4381 * one)),
                          work_group_reduce_mul(LANE + 1)};
    out[LANE] = values[LANE];
}
#endif
