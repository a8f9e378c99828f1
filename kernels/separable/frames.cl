// Folds one more frame into `totals`, and after the last makes the result.

#include "separable/fold.cl"

#if defined(FOLD_WEIGHTED)
typedef float2 running_t;  // a sum, and what rounding has taken from it

INLINE running_t take(running_t running, float value, int isFirst) {
    const float sum = running.x + value;
    const float taken = sum - running.x;
    const float lost = (running.x - (sum - taken)) + (value - taken);
    return isFirst ? (float2)(value, 0.0f) : (float2)(sum, running.y + (fabs(lost) <= FLT_MAX ? lost : 0.0f));
}

INLINE total_t total_of(running_t running, float divisor, float reciprocal) {
    const float rough = (running.x + running.y) * reciprocal;
    // One Newton step, so that the mean of equal voxels is their value.
    return fabs(rough) <= FLT_MAX ? fma(fma(-rough, divisor, running.x) + running.y, reciprocal, rough) : rough;
}
#else
typedef total_t running_t;

INLINE running_t take(running_t running, total_t value, int isFirst) {
    return isFirst ? value : merge(running, value);
}

#define total_of(running, divisor, reciprocal) (running)
#endif

// `out` is null until the last frame.
KERNEL fold_frame(int4 origin, __global const in_t* restrict in, int4 inSize, int4 corner,
                  __global running_t* restrict totals, int4 size, int isFirst, int divisor, float reciprocal,
                  __global out_t* restrict out, __global int* clipFlag) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    in += row_offset(inSize, corner.z + ITEM_Z, corner.y + ITEM_Y) + corner.x;
    const long row = row_offset(size, ITEM_Z, ITEM_Y);
    int clipped = 0;
    FOR_EACH_X(x, size.x) {
        const running_t running = take(isFirst ? (running_t)0 : totals[row + x], load(in[x]), isFirst);
        totals[row + x] = running;
        if (out) {
            out[row + x] = finish(total_of(running, (float)divisor, reciprocal), divisor, reciprocal, &clipped);
        }
    }
    report_clipping(clipFlag, clipped);
}
