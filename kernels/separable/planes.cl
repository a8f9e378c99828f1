// The passes along y and x in one, through local memory. A group makes RUN rows of `span` voxels from up to
// GROUP_X columns.

// Two passes share one read and one write, so longer code that spares tests pays here.
#define BOUND_BY_ARITHMETIC
#include "separable/run.cl"

// One more than a multiple of 32, so that work-items on different rows use different banks.
#define PITCH (GROUP_X + 1)

KERNEL fold_planes(int4 origin, __global const in_t* restrict in, long inOffset, int4 inSize,
                   __global out_t* restrict out, int4 size, int span, __global const int* restrict tableY,
                   __constant float* weightsY, int tapsY, ulong outsideY, __global const int* restrict tableX,
                   __constant float* weightsX, int tapsX, ulong outsideX, long divisor, float reciprocal,
                   __global int* clipFlag) {
    __local total_t tile[RUN * PITCH + READS];
    const int member = get_local_id(0);
    const int left = (origin.x / GROUP_X + (int)get_group_id(0)) * span;
    const int top = ITEM_Y * RUN;
    const int width = min(span, size.x - left);
    total_t totals[RUN];

    const int column = member < width + tapsX - 1 ? tableX[left + member] : -1;
    if (column >= 0) {
        const Line line = {in + inOffset + row_offset(inSize, ITEM_Z, 0) + column, tableY + top, 0, inSize.x,
                           from_bits(outsideY)};
        fold_column(totals, line, weightsY, tapsY);
    } else {
        UNROLL for (int i = 0; i < RUN; ++i) {
            totals[i] = from_bits(outsideX);
        }
    }
    UNROLL for (int i = 0; i < RUN; ++i) {
        tile[i * PITCH + member] = totals[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int runStart = member / RUN * RUN;
    __local total_t* run = tile + member % RUN * PITCH + runStart;
    if (runStart < width) {
        const Line line = {0, 0, run, 0, NEUTRAL};
        fold_run(totals, line, IN_TILE, weightsX, tapsX);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // Back through the tile, so that neighbouring work-items write neighbouring voxels.
    UNROLL for (int i = 0; i < RUN; ++i) {
        run[i] = totals[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (member < width) {
        out += row_offset(size, ITEM_Z, top) + left + member;
        int clipped = 0;
        UNROLL for (int i = 0; i < RUN; ++i) {
            if (i < size.y - top) {
                *out = finish(tile[i * PITCH + member], (total_t)divisor, reciprocal, &clipped);
            }
            out += size.x;
        }
        report_clipping(clipFlag, clipped);
    }
}
