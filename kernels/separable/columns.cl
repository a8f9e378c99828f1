// One pass along z or y. `size` and the strides are (x, along the axis, across it), so that runs which share
// voxels are launched close together and meet in the cache.

#include "separable/run.cl"

KERNEL fold_columns(int4 origin, __global const in_t* restrict in, long inOffset, int4 inStride,
                    __global out_t* restrict out, int4 outStride, int4 size, __global const int* restrict table,
                    __constant float* weights, int taps, ulong outsideBits, long divisor, float reciprocal,
                    __global int* clipFlag) {
    const int x = ITEM_X;
    const int start = ITEM_Y * RUN;
    const int across = ITEM_Z;
    if (x >= size.x || start >= size.y || across >= size.z) {
        return;
    }
    const Line line = {in + inOffset + (long)across * inStride.z + x, table + start, 0, inStride.y,
                       from_bits(outsideBits)};
    total_t totals[RUN];
    fold_column(totals, line, weights, taps);

    out += (long)across * outStride.z + (long)start * outStride.y + x;
    int clipped = 0;
    UNROLL for (int i = 0; i < RUN; ++i) {
        if (i < size.y - start) {
            *out = finish(totals[i], (total_t)divisor, reciprocal, &clipped);
        }
        out += outStride.y;
    }
    report_clipping(clipFlag, clipped);
}
