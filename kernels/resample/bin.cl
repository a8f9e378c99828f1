// Adds up blocks that do not overlap, and divides by `divisor`. Integers are summed exactly.

#include "types.cl"

#if IN_FLOAT_BITS

// With Kahan's compensation, which an infinity must not turn into NaN.
typedef float2 sum_t;
INLINE sum_t add(sum_t sum, in_t voxel) {
    const float term = in_to_float(voxel) - sum.y;
    const float total = sum.x + term;
    return (float2)(total, isfinite(total) ? (total - sum.x) - term : 0);
}

INLINE out_t finish(sum_t sum, int divisor, int* clipped) {
    return out_from_float(sum.x / divisor, clipped);
}

#else

typedef long sum_t;
INLINE sum_t add(sum_t sum, in_t voxel) {
    return sum + voxel;
}

INLINE out_t finish(sum_t sum, int divisor, int* clipped) {
    if (divisor == 1) {
        return out_from_integer(sum, clipped);
    }
#if OUT_FLOAT_BITS
    return out_from_float((float)sum / divisor, clipped);
#else
    const long whole = (long)abs(sum) / divisor;
    const long twiceRest = 2 * ((long)abs(sum) - whole * divisor);
    const long rounded = whole + (twiceRest > divisor || (twiceRest == divisor && (whole & 1)));
    return out_from_integer(sum < 0 ? -rounded : rounded, clipped);
#endif
}

#endif

KERNEL bin_blocks(int4 origin, __global const in_t* restrict in, int4 inSize, int4 corner, int4 block, int divisor,
                  __global out_t* restrict out, int4 size, __global int* clipFlag) {
    if (ITEM_X >= size.x || ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    corner += (int4)(ITEM_X, ITEM_Y, ITEM_Z, 0) * block;
    sum_t sum = 0;
    for (int z = 0; z < block.z; ++z) {
        for (int y = 0; y < block.y; ++y) {
            __global const in_t* row = in + row_offset(inSize, corner.z + z, corner.y + y) + corner.x;
            for (int x = 0; x < block.x; ++x) {
                sum = add(sum, row[x]);
            }
        }
    }
    int clipped = 0;
    out[row_offset(size, ITEM_Z, ITEM_Y) + ITEM_X] = finish(sum, divisor, &clipped);
    report_clipping(clipFlag, clipped);
}
