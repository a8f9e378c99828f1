// What a classifier sees of a blurred stack at one scale. `blurred` has a margin around the voxels that are wanted,
// the first of which is at `corner`. A derivative is a central difference times sigma, so it means the same at any
// voxel size. `reach` is 1 along the axes that count, and else 0.

#include "filter/eigenvalues.cl"

typedef struct {
    __global const float* at;
    floats_t middle;
    int count;
} Neighbourhood;

// A missing voxel counts as the middle one, as one beyond the stack's edge does.
INLINE floats_t rise_to(Neighbourhood around, long offset) {
    const floats_t rise = load_some(around.at + offset, around.count) - around.middle;
    return fabs(rise) < INFINITY ? rise : (floats_t)0;
}

INLINE floats_t slope(Neighbourhood around, long step, float sigma) {
    return (rise_to(around, step) - rise_to(around, -step)) * (0.5f * sigma);
}

INLINE floats_t bend(Neighbourhood around, long step, float sigma) {
    return (rise_to(around, step) + rise_to(around, -step)) * (sigma * sigma);
}

INLINE floats_t twist(Neighbourhood around, long one, long other, float sigmas) {
    return (rise_to(around, one + other) + rise_to(around, -one - other) - rise_to(around, one - other) -
            rise_to(around, other - one)) * (0.25f * sigmas);
}

INLINE Neighbourhood neighbourhood(__global const float* blurred, int4 size, int4 voxel, int count) {
    __global const float* at = blurred + row_offset(size, voxel.z, voxel.y) + voxel.x;
    const Neighbourhood around = {at, load_some(at, count), count};
    return around;
}

INLINE void write_some(floats_t values, __global float* out, int count) {
#if LANES > 1
    if (count >= LANES) {
        VECTOR_AT(__global, float16, out) = values;
        return;
    }
#endif
    int clipped = 0;
    write_floats(values, out, count, &clipped);
}

// Falling. With `roots`, their square roots, which are on the scale of the voxels.
INLINE void write_eigenvalues(floats_t xx, floats_t yy, floats_t zz, floats_t xy, floats_t xz, floats_t yz, bool isDeep,
                              bool roots, __global float* out, long stride, int count) {
    const floats_t scale = diagonalise(&xx, &yy, &zz, xy, xz, yz, isDeep);
    const floats_t sorted[3] = {fmax(fmax(xx, yy), zz), fmax(fmin(xx, yy), fmin(fmax(xx, yy), zz)),
                                fmin(fmin(xx, yy), zz)};
    UNROLL for (int rank = 0; rank < 3; ++rank) {
        const floats_t value = sorted[rank] * scale;
        write_some(roots ? sqrt(fmax(value, 0.0f)) : value, out + rank * stride, count);
    }
}

// Six features, `stride` apart: the blur, the length of its gradient, its Laplacian and its Hessian's eigenvalues.
KERNEL shape_features(int4 origin, __global const float* blurred, int4 blurredSize, int4 corner, int4 reach,
                      float sigmaZ, float sigmaY, float sigmaX, __global float* restrict features, long first,
                      long stride, int4 size) {
    const int4 voxel = (int4)(ITEM_X * LANES, ITEM_Y, ITEM_Z, 0);
    if (voxel.x >= size.x || voxel.y >= size.y || voxel.z >= size.z) {
        return;
    }
    const int count = size.x - voxel.x;
    const Neighbourhood around = neighbourhood(blurred, blurredSize, voxel + corner, count);
    const long x = reach.x;
    const long y = row_offset(blurredSize, 0, reach.y);
    const long z = row_offset(blurredSize, reach.z, 0);
    const floats_t dx = slope(around, x, sigmaX);
    const floats_t dy = slope(around, y, sigmaY);
    const floats_t dz = slope(around, z, sigmaZ);
    const floats_t xx = bend(around, x, sigmaX);
    const floats_t yy = bend(around, y, sigmaY);
    const floats_t zz = bend(around, z, sigmaZ);
    __global float* out = features + first + row_offset(size, voxel.z, voxel.y) + voxel.x;
    write_some(around.middle, out, count);
    write_some(sqrt(dx * dx + dy * dy + dz * dz), out + stride, count);
    write_some(xx + yy + zz, out + 2 * stride, count);
    write_eigenvalues(xx, yy, zz, twist(around, x, y, sigmaX * sigmaY), twist(around, x, z, sigmaX * sigmaZ),
                      twist(around, y, z, sigmaY * sigmaZ), reach.z, false, out + 3 * stride, stride, count);
}

// One entry of the structure tensor, before it is blurred. The two steps are offsets in `blurred`.
KERNEL slope_product(int4 origin, __global const float* blurred, int4 blurredSize, int4 corner, long one,
                     float oneSigma, long other, float otherSigma, __global float* restrict out, int4 size) {
    const int4 voxel = (int4)(ITEM_X * LANES, ITEM_Y, ITEM_Z, 0);
    if (voxel.x >= size.x || voxel.y >= size.y || voxel.z >= size.z) {
        return;
    }
    const int count = size.x - voxel.x;
    const Neighbourhood around = neighbourhood(blurred, blurredSize, voxel + corner, count);
    write_some(slope(around, one, oneSigma) * slope(around, other, otherSigma),
               out + row_offset(size, voxel.z, voxel.y) + voxel.x, count);
}

// Three features: the roots of the structure tensor's eigenvalues. Unless it `isDeep`, the entries with z count as 0.
KERNEL texture_features(int4 origin, __global const float* xx, __global const float* xy, __global const float* yy,
                        __global const float* xz, __global const float* yz, __global const float* zz, int isDeep,
                        __global float* restrict features, long first, long stride, int4 size) {
    const int x = ITEM_X * LANES;
    if (x >= size.x || ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const long at = row_offset(size, ITEM_Z, ITEM_Y) + x;
    const int count = size.x - x;
    const floats_t counts = isDeep ? 1 : 0;
    write_eigenvalues(load_some(xx + at, count), load_some(yy + at, count), counts * load_some(zz + at, count),
                      load_some(xy + at, count), counts * load_some(xz + at, count), counts * load_some(yz + at, count),
                      isDeep, true, features + first + at, stride, count);
}
