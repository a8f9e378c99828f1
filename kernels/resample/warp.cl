// Samples the input anywhere. A coordinate is a sum of integers: one from the host's table for each axis of
// the result, and perhaps one from a field. So it is the same in every tile, and as precise at the far end of
// an axis as at its start.

#include "types.cl"
#include "storage.cl"
#include "resample/fixed_point.cl"
#include "resample/weights.cl"

// In the order of BorderMode.
enum { REFLECT, MIRROR, NEAREST, WRAP, CONSTANT };

// One axis of the stack, of which the input array holds `held` voxels from `begin` on.
typedef struct {
    int length;
    int begin;
    int held;
    int onGrid;
} Extent;

typedef struct {
    int index[TAPS];  // in the input array; -1 for the constant border
    float weight[TAPS];
    bool allOutside;
} Taps;

// A CPU's compiler would take seconds over a copy of this for each tap.
#if VECTORS
#define SELDOM_CALLED static __attribute__((noinline))
#else
#define SELDOM_CALLED INLINE
#endif

SELDOM_CALLED int folded(int position, int length, int mode) {
    if (mode == CONSTANT) {
        return -1;
    }
    if (mode == NEAREST || length == 1) {
        return position < 0 ? 0 : length - 1;
    }
    const uint distance = position >= 0 ? position : mode == MIRROR ? -position : ~position;
    const uint period = mode == WRAP ? (uint)length : 2U * length - (mode == MIRROR ? 2 : 0);
    const uint phase = distance % period;
    if (mode == WRAP) {
        return position < 0 ? length - 1 - phase : phase;
    }
    return phase < (uint)length ? phase : period - phase - (mode == REFLECT ? 1 : 0);
}

INLINE void find_taps(Taps* taps, long coordinate, Extent extent, int mode) {
    const int first = (int)(coordinate >> 32) - (TAPS == 4 ? 1 : 0);
    const bool isBeyond = extent.onGrid ? (uint)(coordinate >> 32) >= (uint)extent.length
                                        : first <= -TAPS || first >= extent.length;
    taps->allOutside = mode == CONSTANT && isBeyond;
    UNROLL for (int i = 0; i < TAPS; ++i) {
        int index = first + i;
        if ((uint)index >= (uint)extent.length) {
            index = folded(index, extent.length, mode);
        }
        // An array that wraps round passes the end of the stack. A tap of no weight may lie outside any array.
        const int held = index - extent.begin + (index < extent.begin ? extent.length : 0);
        taps->index[i] = index < 0 ? -1 : min(held, extent.held - 1);
    }
    const float t = (float)((uint)coordinate >> 8) * 0x1p-24f;
    const float s = 1 - t;
#if TAPS == 2
    taps->weight[0] = s;
    taps->weight[1] = t;
#elif TAPS == 4
    const float sixth = 1.0f / 6;
    taps->weight[0] = extent.onGrid ? 0 : s * s * s * sixth;
    taps->weight[1] = extent.onGrid ? 1 : fma(3 * t * t, t - 2, 4) * sixth;
    taps->weight[2] = extent.onGrid ? 0 : fma(3 * s * s, s - 2, 4) * sixth;
    taps->weight[3] = extent.onGrid ? 0 : t * t * t * sixth;
#endif
}

// `z` is -1 for a plane of the constant border. Without branches, so that a GPU can have many reads under way.
INLINE float interpolate_plane(STORED in, int4 inSize, int z, const Taps* y, const Taps* x, float cval) {
    const plane_t plane = plane_of(in, inSize, max(z, 0));
    float total = 0;
    UNROLL for (int j = 0; j < TAPS; ++j) {
        float inRow = 0;
        UNROLL for (int i = 0; i < TAPS; ++i) {
            const in_t voxel = read_voxel(in, inSize, plane, max(y->index[j], 0), max(x->index[i], 0));
            const bool isOutside = (z | y->index[j] | x->index[i]) < 0;
            inRow = add_weighted(inRow, x->weight[i], isOutside ? cval : in_to_float(voxel));
        }
        total = add_weighted(total, y->weight[j], inRow);
    }
    return total;
}

// `outside` is cval: the key of a voxel if TAPS is 1, else the bits of a float.
INLINE out_t outside_value(ulong outside, int* clipped) {
#if TAPS == 1
    return out_from_in(in_from_key((stored_key_t)outside), clipped);
#else
    return out_from_float(as_float((uint)outside), clipped);
#endif
}

INLINE out_t sample_plane(STORED in, int4 inSize, int z, const Taps* y, const Taps* x, ulong outside, int* clipped) {
#if TAPS == 1
    const in_t voxel = read_voxel(in, inSize, plane_of(in, inSize, max(z, 0)), y->index[0], x->index[0]);
    return out_from_in(z < 0 ? in_from_key((stored_key_t)outside) : voxel, clipped);
#else
    const float cval = as_float((uint)outside);
    // Adding 0 turns -0 into 0, as the sum in sample_volume does.
    const float value = interpolate_plane(in, inSize, z, y, x, cval) + 0.0f;
    return out_from_float(z < 0 ? cval : value, clipped);
#endif
}

INLINE out_t sample_volume(STORED in, int4 inSize, const Taps* z, const Taps* y, const Taps* x, ulong outside,
                           int* clipped) {
#if TAPS == 1
    return sample_plane(in, inSize, z->index[0], y, x, outside, clipped);
#else
    float total = 0;
    UNROLL for (int k = 0; k < TAPS; ++k) {
        const float value = interpolate_plane(in, inSize, z->index[k], y, x, as_float((uint)outside));
        total = add_weighted(total, z->weight[k], value);
    }
    return out_from_float(total, clipped);
#endif
}

// A stride of 0 repeats the field along that axis.
INLINE long field_at(__global const long* field, int4 stride, int z, int y, int x, bool* nowhere) {
    const long value = field ? field[(long)z * stride.z + y * stride.y + x * stride.x] : 0;
    *nowhere |= value == NOWHERE;
    return value == NOWHERE ? 0 : value;
}

// A work-item walks through PLANES planes of the result. PLANAR means that each is made from one plane of the
// input, which termsZ names in its fourth place, and all from the same taps.
KERNEL warp(int4 origin, STORED_ARGUMENT in, int4 inSize, int4 begin, int4 length, int4 onGrid, int mode,
            ulong outside, __global out_t* restrict out, int4 size, __global const long4* restrict termsZ,
            __global const long4* restrict termsY, __global const long4* restrict termsX,
            __global const long* fieldZ, int4 strideZ, __global const long* fieldY, int4 strideY,
            __global const long* fieldX, int4 strideX, __global int* clipFlag) {
    const int x = ITEM_X;
    const int y = ITEM_Y;
    const int front = ITEM_Z * PLANES;
    const int back = min(front + PLANES, size.z);
    if (x >= size.x || y >= size.y || front >= size.z) {
        return;
    }
    const long4 inPlane = termsY[y] + termsX[x];
    out += row_offset(size, front, y) + x;
    int clipped = 0;
    const Extent extentY = {length.y, begin.y, inSize.y, onGrid.y};
    const Extent extentX = {length.x, begin.x, inSize.x, onGrid.x};
    const long planeSize = size.y * size.x;
    Taps tapsY, tapsX;
#if PLANAR
    bool nowhere = false;
    find_taps(&tapsY, inPlane.y + termsZ[0].y + field_at(fieldY, strideY, 0, y, x, &nowhere), extentY, mode);
    find_taps(&tapsX, inPlane.x + termsZ[0].x + field_at(fieldX, strideX, 0, y, x, &nowhere), extentX, mode);
    if (nowhere | tapsY.allOutside | tapsX.allOutside) {
        for (int z = front; z < back; ++z, out += planeSize) {
            *out = outside_value(outside, &clipped);
        }
    } else {
        for (int z = front; z < back; z += BATCH, out += BATCH * planeSize) {
            out_t results[BATCH];
            UNROLL for (int i = 0; i < BATCH; ++i) {
                const int plane = (int)termsZ[min(z + i, back - 1)].w;
                results[i] = sample_plane(in, inSize, plane, &tapsY, &tapsX, outside, &clipped);
            }
            UNROLL for (int i = 0; i < BATCH; ++i) {
                if (z + i < back) {
                    out[i * planeSize] = results[i];
                }
            }
        }
    }
#else
    const Extent extentZ = {length.z, begin.z, inSize.z, onGrid.z};
    for (int z = front; z < back; ++z, out += planeSize) {
        bool nowhere = false;
        Taps tapsZ;
        const long4 place = inPlane + termsZ[z];
        find_taps(&tapsZ, place.z + field_at(fieldZ, strideZ, z, y, x, &nowhere), extentZ, mode);
        find_taps(&tapsY, place.y + field_at(fieldY, strideY, z, y, x, &nowhere), extentY, mode);
        find_taps(&tapsX, place.x + field_at(fieldX, strideX, z, y, x, &nowhere), extentX, mode);
        *out = nowhere | tapsZ.allOutside | tapsY.allOutside | tapsX.allOutside
                   ? outside_value(outside, &clipped)
                   : sample_volume(in, inSize, &tapsZ, &tapsY, &tapsX, outside, &clipped);
    }
#endif
    report_clipping(clipFlag, clipped);
}
