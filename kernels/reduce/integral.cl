// Running sums along x, then y, then z. Each line is summed in order by one work-item.

#include "types.cl"

#if IN_FLOAT_BITS
// A float, and what rounding has taken from it.
typedef float2 sum_t;
#define sum_of(voxel) ((float2)(in_to_float(voxel), 0.0f))
#define out_from_sum(sum, clipped) out_from_float((sum).x, clipped)

INLINE float2 two_sum(float a, float b) {
    const float sum = a + b;
    const float ofB = sum - a;
    return (float2)(sum, is_finite_float32(sum) ? (a - (sum - ofB)) + (b - ofB) : 0.0f);
}

INLINE sum_t add(sum_t a, sum_t b) {
    const float2 high = two_sum(a.x, b.x);
    return two_sum(high.x, high.y + (a.y + b.y));
}
#else
typedef long sum_t;
#define sum_of(voxel) ((long)(voxel))
#define out_from_sum out_from_integer
#define add(a, b) ((a) + (b))
#endif

KERNEL sum_along_x(int4 origin, __global const in_t* restrict in, int4 inSize, int4 corner,
                   __global sum_t* restrict sums, int4 size) {
    const int z = ITEM_X / size.y;
    const int y = ITEM_X % size.y;
    if (z >= size.z) {
        return;
    }
    in += row_offset(inSize, corner.z + z, corner.y + y) + corner.x;
    sums += row_offset(size, z, y);
    sum_t total = 0;
    for (int x = 0; x < size.x; ++x) {
        total = add(total, sum_of(in[x]));
        sums[x] = total;
    }
}

// Sums RUN columns of a plane from top to bottom: into `out` if there is one, which may be `sums` itself.
KERNEL sum_down(int4 origin, __global sum_t* sums, int4 size, __global out_t* out, __global int* clipFlag) {
    const int count = min(RUN, size.x - ITEM_X * RUN);
    if (count <= 0 || ITEM_Z >= size.z) {
        return;
    }
    sum_t totals[RUN];
    for (int i = 0; i < RUN; ++i) {
        totals[i] = 0;
    }
    int clipped = 0;
    for (int y = 0; y < size.y; ++y) {
        const long first = row_offset(size, ITEM_Z, y) + ITEM_X * RUN;
        for (int i = 0; i < RUN && i < count; ++i) {
            totals[i] = add(totals[i], sums[first + i]);
            if (out) {
                out[first + i] = out_from_sum(totals[i], &clipped);
            } else {
                sums[first + i] = totals[i];
            }
        }
    }
    report_clipping(clipFlag, clipped);
}
