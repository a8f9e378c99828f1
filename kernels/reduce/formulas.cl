// Each work-item reduces its share of the voxels for all formulas. REDUCTION is 0 for sums, 1 for minima and 2
// for maxima.

#include "elementwise/operands.cl"

KERNEL reduce_formulas(int4 origin, OPERANDS, int reducers, __global float2* parts) {
    if (ITEM_X >= reducers) {
        return;
    }
    float2 totals[FORMULAS];
    UNROLL for (int i = 0; i < FORMULAS; ++i) {
        totals[i] = (float2)(REDUCTION == 0 ? 0 : REDUCTION == 1 ? INFINITY : -INFINITY, 0);
    }
    // A CPU likes its share in one piece, and a GPU interleaved.
    const long count = row_offset(size, size.z, 0);
    const long share = (count + reducers - 1) / reducers;
    const long end = VECTORS ? min((ITEM_X + 1) * share, count) : count;
    for (long voxel = VECTORS ? ITEM_X * share : ITEM_X; voxel < end; voxel += VECTORS ? 1 : reducers) {
        const long row = voxel / size.x;
        float values[FORMULAS];
        evaluate(values, a, b, c, d, layouts, numbers, corner, row / size.y, row % size.y, voxel - row * size.x);
        UNROLL for (int i = 0; i < FORMULAS; ++i) {
            const float total = totals[i].x;
            if (REDUCTION == 0) {
                // Knuth's two-sum finds what the addition rounds away.
                const float sum = total + values[i];
                const float taken = sum - total;
                totals[i] = (float2)(sum, totals[i].y + ((total - (sum - taken)) + (values[i] - taken)));
            } else {
                totals[i].x = REDUCTION == 1 ? f_min(total, values[i]) : f_max(total, values[i]);
            }
        }
    }
    UNROLL for (int i = 0; i < FORMULAS; ++i) {
        parts[ITEM_X * FORMULAS + i] = totals[i];
    }
}
