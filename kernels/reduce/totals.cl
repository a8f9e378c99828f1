// Counts and sums that are integers, so that their order does not matter and no tiling changes them: of the keys
// for integer voxels, and of value * 2^scale + 2^62 for floats. Each is kept as 32-bit digits in 64-bit counters,
// which cannot overflow within an array.
#include "types.cl"

// As in core/ops/engine/totals.h.
enum { LOWEST, HIGHEST, NANS, PLUS_INFINITIES, MINUS_INFINITIES, SUM, SQUARES = SUM + 2, FIELDS = SQUARES + 4 };

INLINE void add_digits(ulong* digits, ulong value) {
    digits[0] += value & 0xFFFFFFFFUL;
    digits[1] += value >> 32;
}

INLINE void add_voxel(ulong* fields, in_t voxel, int scale) {
    const ulong key = in_to_key(voxel);
    ulong number = key;
#if IN_FLOAT_BITS
    const ulong bits = in_to_double(voxel);
    if (!in_is_finite(voxel)) {
        fields[NANS] += in_is_nan(voxel);
        fields[PLUS_INFINITIES] += bits == DOUBLE_INFINITY;
        fields[MINUS_INFINITIES] += bits == (DOUBLE_SIGN | DOUBLE_INFINITY);
        return;
    }
    number = (ulong)double_to_long(bits, scale) + (1UL << 62);
    add_digits(fields + SQUARES + 2, mul_hi(number, number));
#endif
    fields[LOWEST] = min(fields[LOWEST], key);
    fields[HIGHEST] = max(fields[HIGHEST], key);
    add_digits(fields + SUM, number);
    add_digits(fields + SQUARES, number * number);
}
