// The extensions that work on bits and on packed integers: Khronos's, Arm's and AMD's.

// Bit fields.

static ulong low_bits(uint count) { return count >= 64 ? ~0UL : (1UL << count) - 1; }

static ulong bit_field(ulong base, uint offset, uint count) { return base >> offset & low_bits(count); }

static long signed_bit_field(ulong base, uint offset, uint count) {
    return count == 0 ? 0 : (long)(base >> offset << (64 - count)) >> (64 - count);
}

#define BIT_FIELD_VECTORS(n, T, Signed, Unsigned)                                                  \
    OVERLOAD T##n bitfield_insert(T##n base, T##n bits, uint offset, uint count) {                 \
        BY_LANE(n, T, bitfield_insert(base[lane], bits[lane], offset, count))                      \
    }                                                                                              \
    OVERLOAD Signed##n bitfield_extract_signed(T##n base, uint offset, uint count) {               \
        BY_LANE(n, Signed, signed_bit_field(base[lane], offset, count))                            \
    }                                                                                              \
    OVERLOAD Unsigned##n bitfield_extract_unsigned(T##n base, uint offset, uint count) {           \
        BY_LANE(n, Unsigned, bit_field(base[lane], offset, count))                                 \
    }                                                                                              \
    OVERLOAD T##n bit_reverse(T##n x) { return __builtin_elementwise_bitreverse(x); }

#define BIT_FIELDS(T, Signed, Unsigned)                                                            \
    OVERLOAD T bitfield_insert(T base, T bits, uint offset, uint count) {                          \
        const ulong mask = low_bits(count) << offset;                                              \
        return (base & ~mask) | ((ulong)bits << offset & mask);                                    \
    }                                                                                              \
    OVERLOAD Signed bitfield_extract_signed(T base, uint offset, uint count) {                     \
        return signed_bit_field(base, offset, count);                                              \
    }                                                                                              \
    OVERLOAD Unsigned bitfield_extract_unsigned(T base, uint offset, uint count) {                 \
        return bit_field(base, offset, count);                                                     \
    }                                                                                              \
    OVERLOAD T bit_reverse(T x) { return __builtin_bitreverse64(x) >> (64 - 8 * sizeof x); }       \
    FOR_VECTORS(BIT_FIELD_VECTORS, T, Signed, Unsigned)

#define BIT_FIELDS_OF_BOTH_SIGNS(T) BIT_FIELDS(T, T, u##T) BIT_FIELDS(u##T, T, u##T)

BIT_FIELDS_OF_BOTH_SIGNS(char)
BIT_FIELDS_OF_BOTH_SIGNS(short)
BIT_FIELDS_OF_BOTH_SIGNS(int)
BIT_FIELDS_OF_BOTH_SIGNS(long)

// Dot products of integers.

static int saturated_int(long sum) { return sum < INT_MIN ? INT_MIN : sum > INT_MAX ? INT_MAX : sum; }
static uint saturated_uint(long sum) { return sum > UINT_MAX ? UINT_MAX : sum; }

#define DOT(signs, Result, A, B)                                                                   \
    OVERLOAD Result dot(A##4 a, B##4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }  \
    OVERLOAD Result dot_acc_sat(A##4 a, B##4 b, Result sum) {                                      \
        return saturated_##Result((long)dot(a, b) + sum);                                          \
    }                                                                                              \
    OVERLOAD Result dot_4x8packed_##signs##_##Result(uint a, uint b) {                             \
        return dot(as_##A##4(a), as_##B##4(b));                                                    \
    }                                                                                              \
    OVERLOAD Result dot_acc_sat_4x8packed_##signs##_##Result(uint a, uint b, Result sum) {         \
        return dot_acc_sat(as_##A##4(a), as_##B##4(b), sum);                                       \
    }

DOT(uu, uint, uchar, uchar)
DOT(ss, int, char, char)
DOT(us, int, uchar, char)
DOT(su, int, char, uchar)

#define ARM_DOT(Result, Bytes, Pair)                                                               \
    OVERLOAD Result arm_dot(Bytes a, Bytes b) { return dot(a, b); }                                \
    OVERLOAD Result arm_dot_acc(Bytes a, Bytes b, Result sum) { return (uint)dot(a, b) + sum; }    \
    OVERLOAD Result arm_dot_acc(Pair a, Pair b, Result sum) {                                      \
        return (uint)a.x * b.x + (uint)a.y * b.y + sum;                                            \
    }                                                                                              \
    OVERLOAD Result arm_dot_acc_sat(Bytes a, Bytes b, Result sum) { return dot_acc_sat(a, b, sum); }

ARM_DOT(uint, uchar4, ushort2)
ARM_DOT(int, char4, short2)

// AMD's media operations.

#define MEDIA_VECTORS(n, name, T, U, V)                                                            \
    OVERLOAD T##n name(T##n a, U##n b, V##n c) { BY_LANE(n, T, name(a[lane], b[lane], c[lane])) }

#define MEDIA(name, T, U, V, value)                                                                \
    OVERLOAD T name(T a, U b, V c) { return value; }                                               \
    FOR_VECTORS(MEDIA_VECTORS, name, T, U, V)

/// The sum of the absolute differences between fields of `width` bits. With `is_masked`, fields in
/// which `b` has a zero are left out.
static uint differences(uint a, uint b, uint width, bool is_masked) {
    uint sum = 0;
    for (uint offset = 0; offset < 32; offset += width) {
        const uint x = bit_field(a, offset, width);
        const uint y = bit_field(b, offset, width);
        sum += is_masked && y == 0 ? 0 : x > y ? x - y : y - x;
    }
    return sum;
}

static ulong sliding_differences(ulong a, uint b, ulong sums, bool is_masked) {
    ushort4 result = as_ushort4(sums);
    for (int lane = 0; lane < 4; ++lane) {
        result[lane] += differences(a >> 8 * lane, b, 8, is_masked);
    }
    return as_ulong(result);
}

static uint byte_averages(uint a, uint b, uint c) {
    uint result = 0;
    for (uint offset = 0; offset < 32; offset += 8) {
        const uint sum = bit_field(a, offset, 8) + bit_field(b, offset, 8) + (c >> offset & 1);
        result |= sum / 2 << offset;
    }
    return result;
}

MEDIA(amd_bitalign, uint, uint, uint, ((ulong)a << 32 | b) >> c % 32)
MEDIA(amd_bytealign, uint, uint, uint, ((ulong)a << 32 | b) >> c % 4 * 8)
MEDIA(amd_lerp, uint, uint, uint, byte_averages(a, b, c))
MEDIA(amd_sad, uint, uint, uint, c + differences(a, b, 8, false))
MEDIA(amd_sadhi, uint, uint, uint, c + (differences(a, b, 8, false) << 16))
MEDIA(amd_msad, uint, uint, uint, c + differences(a, b, 8, true))
MEDIA(amd_sadw, uint, uint, uint, c + differences(a, b, 16, false))
MEDIA(amd_sadd, uint, uint, uint, c + differences(a, b, 32, false))
MEDIA(amd_qsad, ulong, uint, ulong, sliding_differences(a, b, c, false))
MEDIA(amd_mqsad, ulong, uint, ulong, sliding_differences(a, b, c, true))
MEDIA(amd_bfe, uint, uint, uint, bit_field(a, b % 32, c % 32))
MEDIA(amd_bfe, int, uint, uint, signed_bit_field(a, b % 32, c % 32))

#define LESSER __builtin_elementwise_min
#define GREATER __builtin_elementwise_max
#define OF_THREE(T)                                                                                \
    MEDIA(amd_min3, T, T, T, LESSER(LESSER(a, b), c))                                              \
    MEDIA(amd_max3, T, T, T, GREATER(GREATER(a, b), c))                                            \
    MEDIA(amd_median3, T, T, T, GREATER(LESSER(a, b), LESSER(GREATER(a, b), c)))

OF_THREE(int)
OF_THREE(uint)
OF_THREE(float)

OVERLOAD uint amd_sad4(uint4 a, uint4 b, uint sum) {
    const uint4 parts = amd_sad(a, b, (uint4)0);
    return sum + parts.x + parts.y + parts.z + parts.w;
}

OVERLOAD uint amd_bfm(uint count, uint offset) { return low_bits(count % 32) << offset % 32; }

#define MASK_VECTORS(n, unused)                                                                    \
    OVERLOAD uint##n amd_bfm(uint##n a, uint##n b) { BY_LANE(n, uint, amd_bfm(a[lane], b[lane])) }

FOR_VECTORS(MASK_VECTORS, )

#define UNPACK_VECTORS(n, name)                                                                    \
    OVERLOAD float##n name(uint##n x) { BY_LANE(n, float, name(x[lane])) }

#define UNPACK(byte)                                                                               \
    OVERLOAD float amd_unpack##byte(uint x) { return bit_field(x, 8 * byte, 8); }                  \
    FOR_VECTORS(UNPACK_VECTORS, amd_unpack##byte)

UNPACK(0)
UNPACK(1)
UNPACK(2)
UNPACK(3)
