// Extremes, counts and sums of each `chunk` voxels. The sums are integers, so their order does not matter and
// no tiling changes them: of the keys for integer voxels, and of value * 2^scale + 2^62 for floats.
// Each is kept as 32-bit digits in 64-bit counters, which cannot overflow within a chunk.

#include "types.cl"

// As in core/ops/engine/reduce.cpp.
enum { LOWEST, HIGHEST, NANS, PLUS_INFINITIES, MINUS_INFINITIES, SUM, SQUARES = SUM + 2, FIELDS = SQUARES + 4 };

INLINE ulong combine(int field, ulong a, ulong b) {
    return field == LOWEST ? min(a, b) : field == HIGHEST ? max(a, b) : a + b;
}

INLINE void add_digits(ulong* digits, ulong value) {
    digits[0] += value & 0xFFFFFFFFUL;
    digits[1] += value >> 32;
}

KERNEL summarise(int4 origin, __global const in_t* restrict in, long count, int chunk, int scale,
                 __global ulong* restrict results) {
    __local ulong shared[GROUP_X];
    const int member = get_local_id(0);
    const int group = ITEM_X / GROUP_X;
    const long end = min((long)(group + 1) * chunk, count);
    ulong fields[FIELDS] = {~0UL};
    for (long i = (long)group * chunk + member; i < end; i += GROUP_X) {
        const in_t voxel = in[i];
        const ulong key = in_to_key(voxel);
        ulong number = key;
#if IN_FLOAT_BITS
        const ulong bits = in_to_double(voxel);
        if (!in_is_finite(voxel)) {
            fields[NANS] += in_is_nan(voxel);
            fields[PLUS_INFINITIES] += bits == DOUBLE_INFINITY;
            fields[MINUS_INFINITIES] += bits == (DOUBLE_SIGN | DOUBLE_INFINITY);
            continue;
        }
        number = (ulong)double_to_long(bits, scale) + (1UL << 62);
        add_digits(fields + SQUARES + 2, mul_hi(number, number));
#endif
        fields[LOWEST] = min(fields[LOWEST], key);
        fields[HIGHEST] = max(fields[HIGHEST], key);
        add_digits(fields + SUM, number);
        add_digits(fields + SQUARES, number * number);
    }

    __global ulong* result = results + (long)group * FIELDS;
    ulong mine[FIELDS];
    UNROLL for (int field = 0; field < FIELDS; ++field) {
        mine[field] = fields[field];
    }
    for (int field = 0; field < FIELDS; ++field) {
        shared[member] = mine[field];
        for (int distance = GROUP_X / 2; distance > 0; distance /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (member < distance) {
                shared[member] = combine(field, shared[member], shared[member + distance]);
            }
        }
        if (member == 0) {
            result[field] = shared[0];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
