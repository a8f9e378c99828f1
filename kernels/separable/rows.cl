// For CPUs: a pass along z or y, and unless `tapsX` is 0 the pass along x after it. A work-item walks along the
// axis with a ring of the rows in its window, so it reads and converts each voxel once, in long runs. Taps are
// added in the generic kernel's order, which gives the same bits.
// `size` and the strides are (x, along the axis, across it). The host defines RING, WIDEST and TOTAL.

#include "separable/fold.cl"
#include "vectors.cl"

typedef PASTE(TOTAL, 16) totals_t;
// Enough independent sums to hide the latency of each.
#define STRIP 64

#ifdef FOLD_WEIGHTED
#define fold_lanes(totals, values, weight) fma((totals_t)(weight), values, totals)
#else
INLINE totals_t merge_lanes(totals_t a, totals_t b) {
    return merge(a, b);
}
#define fold_lanes(totals, values, weight) merge_lanes(totals, values)
#endif

// The taps lie `gap` apart in a ring of them, and the first is the one at `oldest`.
INLINE void fold_strips(total_t* to, int count, const total_t* ring, int gap, int oldest, int taps,
                        __global const float* weights) {
    for (int x = 0; x < count; x += STRIP) {
        totals_t totals[STRIP / 16];
        UNROLL for (int i = 0; i < STRIP / 16; ++i) {
            totals[i] = (totals_t)(total_t)NEUTRAL;
        }
        const total_t* values = ring + oldest * gap + x;
        for (int tap = 0, end = taps - oldest; tap < taps; end = taps, values = ring + x) {
            for (; tap < end; ++tap, values += gap) {
                UNROLL for (int i = 0; i < STRIP / 16; ++i) {
                    totals[i] = fold_lanes(totals[i], VECTOR_AT(__private, totals_t, values + 16 * i), weights[tap]);
                }
            }
        }
        UNROLL for (int i = 0; i < STRIP / 16; ++i) {
            VECTOR_AT(__private, totals_t, to + x + 16 * i) = totals[i];
        }
    }
}

#define EACH_BEYOND(i, from, to, count) \
    for (int i = from > 0 ? 0 : to; i < count; i = i + 1 == from ? to : i + 1)

// `inside` has the positions along x, from x to y, that read consecutive voxels of a row from its z on. All
// others read what `tableX` says.
KERNEL fold_rows(int4 origin, __global const in_t* restrict in, long inOffset, int4 inStride,
                 __global out_t* restrict out, int4 outStride, int4 size, int span, int run, int pitch,
                 __global const int* restrict table, __global const float* restrict weights, int taps, ulong outside,
                 __global const int* restrict tableX, __global const float* restrict weightsX, int tapsX,
                 ulong outsideX, int4 inside, long divisor, float reciprocal, __global int* clipFlag) {
    const int left = ITEM_X * span;
    const int start = ITEM_Y * run;
    const int width = min(span, size.x - left);
    const int count = width + max(tapsX - 1, 0);
    const int from = clamp(inside.x - left, 0, count);
    const int to = clamp(inside.y - left, from, count);
    in += inOffset + (long)ITEM_Z * inStride.z;
    out += (long)ITEM_Z * outStride.z + (long)start * outStride.y + left;

    total_t ring[RING] __attribute__((aligned(64)));
    total_t along[WIDEST + STRIP] __attribute__((aligned(64)));
    total_t finished[WIDEST] __attribute__((aligned(64)));
    // Whole strips are folded, so what lies past a row's end must be a harmless number.
    for (int slot = 0; slot < taps; ++slot) {
        for (int i = count; i < pitch; ++i) {
            ring[slot * pitch + i] = NEUTRAL;
        }
    }
    for (int i = 0; i < STRIP; ++i) {
        along[count + i] = NEUTRAL;
    }

    int clipped = 0;
    const int rows = min(run, size.y - start) + taps - 1;
    for (int row = 0, slot = 0; row < rows; ++row) {
        total_t* newest = ring + slot * pitch;
        slot = slot + 1 < taps ? slot + 1 : 0;
        const int index = table[start + row];
        if (index < 0) {
            for (int i = 0; i < count; ++i) {
                newest[i] = from_bits(outside);
            }
        } else {
            __global const in_t* voxels = in + (long)index * inStride.y;
            __global const in_t* straight = voxels + inside.z + (left + from - inside.x);
            for (int i = 0; i < to - from; ++i) {
                newest[from + i] = load(straight[i]);
            }
            EACH_BEYOND(i, from, to, count) {
                newest[i] = load(voxels[max(tableX[left + i], 0)]);
            }
        }
        if (row < taps - 1) {
            continue;
        }
        fold_strips(tapsX > 0 ? along : finished, count, ring, pitch, slot, taps, weights);
        if (tapsX > 0) {
            EACH_BEYOND(i, from, to, count) {
                along[i] = tableX[left + i] < 0 ? from_bits(outsideX) : along[i];
            }
            fold_strips(finished, width, along, 1, 0, tapsX, weightsX);
        }
        for (int i = 0; i < width; ++i) {
            out[i] = finish(finished[i], (total_t)divisor, reciprocal, &clipped);
        }
        out += outStride.y;
    }
    report_clipping(clipFlag, clipped);
}
