// Resampling in which each axis has its own coordinates. For each output index, the host gives the first of
// TAPS input indices and their weights, so no coordinate is computed in float. Edges repeat.

#include "types.cl"
#include "storage.cl"
#include "resample/weights.cl"

typedef struct {
    plane_t planes[TAPS];
    int columns[TAPS];
    float weightsZ[TAPS];
    float weightsX[TAPS];
} Footprint;

// One input row, interpolated in z and x.
INLINE float sample_row(STORED in, const Footprint* footprint, int4 inSize, int y) {
    const int row = clamp(y, 0, inSize.y - 1);
    float total = 0;
    UNROLL for (int k = 0; k < TAPS; ++k) {
        float alongX = 0;
        UNROLL for (int i = 0; i < TAPS; ++i) {
            alongX = add_weighted(alongX, footprint->weightsX[i],
                                  in_to_float(read_voxel(in, inSize, footprint->planes[k], row, footprint->columns[i])));
        }
        total = add_weighted(total, footprint->weightsZ[k], alongX);
    }
    return total;
}

// A work-item walks down ROWS rows, and keeps the input rows that the next one needs too.
KERNEL resample_axes(int4 origin, STORED_ARGUMENT in, int4 inSize, __global out_t* restrict out,
                     int4 size, __global const int* restrict firstZ, __global const float* restrict weightsZ,
                     __global const int* restrict firstY, __global const float* restrict weightsY,
                     __global const int* restrict firstX, __global const float* restrict weightsX,
                     __global int* clipFlag) {
    const int x = ITEM_X;
    const int top = ITEM_Y * ROWS;
    const int z = ITEM_Z;
    if (x >= size.x || top >= size.y || z >= size.z) {
        return;
    }
    Footprint footprint;
    UNROLL for (int i = 0; i < TAPS; ++i) {
        footprint.planes[i] = plane_of(in, inSize, clamp(firstZ[z] + i, 0, inSize.z - 1));
        footprint.columns[i] = clamp(firstX[x] + i, 0, inSize.x - 1);
        footprint.weightsZ[i] = weightsZ[(long)z * TAPS + i];
        footprint.weightsX[i] = weightsX[(long)x * TAPS + i];
    }
    out += row_offset(size, z, top) + x;
    int clipped = 0;
    float rows[TAPS] = {0};
    int held = firstY[top] - TAPS;
    for (int y = top; y < min(top + ROWS, size.y); ++y, out += size.x) {
        const int first = firstY[y];
#if TAPS == 1
        const int row = clamp(first, 0, inSize.y - 1);
        *out = out_from_in(read_voxel(in, inSize, footprint.planes[0], row, footprint.columns[0]), &clipped);
#else
        for (held = first < held ? first - TAPS : max(held, first - TAPS); held < first; ++held) {
            UNROLL for (int j = 1; j < TAPS; ++j) {
                rows[j - 1] = rows[j];
            }
            rows[TAPS - 1] = sample_row(in, &footprint, inSize, held + TAPS);
        }
        float total = 0;
        UNROLL for (int j = 0; j < TAPS; ++j) {
            total = add_weighted(total, weightsY[(long)y * TAPS + j], rows[j]);
        }
        *out = out_from_float(total, &clipped);
#endif
    }
    report_clipping(clipFlag, clipped);
}
