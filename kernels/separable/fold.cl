// What a separable pass does with the voxels in its window. The host defines one FOLD_ name.
// A table gives, for each position along the axis, the index to read, or -1 for the constant outside.

#include "types.cl"

#if defined(FOLD_WEIGHTED)

typedef float total_t;
#define NEUTRAL 0.0f
#define load(voxel) in_to_float(voxel)
#define from_bits(bits) as_float((uint)(bits))
#define fold(total, value, weight) fma(weight, value, total)
#define merge(a, b) ((a) + (b))
#define finish(total, divisor, reciprocal, clipped) out_from_float(total, clipped)

#elif defined(FOLD_SUM)

typedef PASTE(raw_, SUM) total_t;
#define NEUTRAL 0
#define load(voxel) ((total_t)(voxel))
#define merge(a, b) ((a) + (b))

INLINE out_t finish(total_t sum, total_t divisor, float reciprocal, int* clipped) {
#if defined(PARTIAL)
    return (out_t)sum;
#elif !defined(DIVIDES)
    return out_from_integer(sum, clipped);
#elif OUT_FLOAT_BITS
    // One Newton step, so that the mean of equal voxels is their value.
    const float rough = (float)sum * reciprocal;
    return out_from_float(fma(fma(-rough, (float)divisor, (float)sum), reciprocal, rough), clipped);
#else
#if VECTORS
    // As below, but without 64-bit lanes.
    if (sizeof(total_t) == 4) {
        const int near = round_small((float)sum * reciprocal);
        const int twice = 2 * (sum - near * divisor);
        return out_from_float(near + (twice + (near & 1) > divisor) - (twice - (near & 1) < -divisor), clipped);
    }
#endif
    // Narrow sums have means below 2^16, which a float comes within one of.
    total_t mean = sizeof(total_t) == 4 ? round_small((float)sum * reciprocal) : sum / divisor;
    const total_t twiceRest = 2 * (sum - mean * divisor);
    const total_t odd = mean & 1;
    mean += (twiceRest + odd > divisor) - (twiceRest - odd < -divisor);
    return out_from_integer(mean, clipped);
#endif
}

#else

// A NaN takes the key that beats all others, and that key reads back as a NaN.
typedef key_t total_t;
#if defined(FOLD_MAXIMUM)
#define NEUTRAL ((key_t)0)
#define merge(a, b) ((a) > (b) ? (a) : (b))
#else
#define NEUTRAL ((key_t) ~(key_t)0)
#define merge(a, b) ((a) < (b) ? (a) : (b))
#endif
INLINE total_t load(in_t voxel) {
    return in_is_nan(voxel) ? (key_t)~NEUTRAL : (key_t)in_to_key(voxel);
}
#define finish(total, divisor, reciprocal, clipped) out_from_in(in_from_key(total), clipped)

#endif

#ifndef FOLD_WEIGHTED
#define from_bits(bits) ((total_t)(bits))
INLINE total_t fold_unweighted(total_t total, total_t value) {
    return merge(total, value);
}
#define fold(total, value, weight) fold_unweighted(total, value)
#endif

// Whether `count` entries of a table are consecutive indices. No entry exceeds the one before by more than 1.
INLINE bool is_straight(__global const int* table, int count) {
    return table[0] >= 0 && table[count - 1] - table[0] == count - 1;
}
