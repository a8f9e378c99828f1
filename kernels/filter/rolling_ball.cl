// The lowest of voxel plus drop over a ball's footprint. That is cut into squares of SIDE x SIDE taps. The minimum
// of the voxels under a square bounds what it can give, so that most squares are never visited.

#include "floats.cl"

#if LANES > 1
#define in_any_lane(condition) any(condition)
#else
#define in_any_lane(condition) (condition)
#endif

// An infinite drop on a voxel of minus infinity gives NaN, which this leaves out.
INLINE floats_t lower(floats_t best, floats_t other) {
    return other < best ? other : best;
}

// `minima` holds the minimum of the square that starts at each voxel. `bounds` has the least and the greatest drop
// of each square.
KERNEL roll_ball(int4 origin, __global const float* restrict voxels, __global const float* restrict minima,
                 int4 paddedSize, long centre, __global const long* restrict corners,
                 __global const float* restrict bounds, __global const float* restrict drops, int squares,
                 __global out_t* restrict out, int4 size) {
    const int x = ITEM_X * LANES;
    if (x >= size.x || ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    voxels += row_offset(paddedSize, ITEM_Z, ITEM_Y) + x;
    minima += row_offset(paddedSize, ITEM_Z, ITEM_Y) + x;
    floats_t best = load_floats(voxels + centre) + 0.0f;
    for (int square = 0; square < squares; ++square) {
        best = lower(best, load_floats(minima + corners[square]) + bounds[2 * square + 1]);
    }
    for (int square = 0; square < squares; ++square) {
        if (in_any_lane(load_floats(minima + corners[square]) + bounds[2 * square] < best)) {
            for (int dy = 0; dy < SIDE; ++dy) {
                __global const float* row = voxels + corners[square] + dy * paddedSize.x;
                __global const float* drop = drops + (square * SIDE + dy) * SIDE;
                floats_t own = INFINITY;
                UNROLL for (int dx = 0; dx < SIDE; ++dx) {
                    own = lower(own, load_floats(row + dx) + drop[dx]);
                }
                best = lower(best, own);
            }
        }
    }
    int clipped = 0;
    write_floats(best, out + row_offset(size, ITEM_Z, ITEM_Y) + x, size.x - x, &clipped);
}
