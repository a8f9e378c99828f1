// Resampling in which each axis has its own coordinates. For each output index, the host gives the first of
// TAPS input indices and their weights, so no coordinate is computed in float. Edges repeat.

#include "types.cl"
#include "storage.cl"
#include "resample/weights.cl"

typedef struct {
    plane_t planes[TAPS];
    int columns[COLUMNS][TAPS];
    float weightsZ[TAPS];
    float weightsX[COLUMNS][TAPS];
} Footprint;

// One input row, interpolated in z and x.
INLINE float sample_row(STORED in, const Footprint* footprint, int4 inSize, int row, int c) {
    float total = 0;
    UNROLL for (int k = 0; k < TAPS; ++k) {
        float alongX = 0;
        UNROLL for (int i = 0; i < TAPS; ++i) {
            const in_t voxel = read_voxel(in, inSize, footprint->planes[k], row, footprint->columns[c][i]);
            alongX = add_weighted(alongX, footprint->weightsX[c][i], in_to_float(voxel));
        }
        total = add_weighted(total, footprint->weightsZ[k], alongX);
    }
    return total;
}

// A work-item walks down ROWS rows, and keeps the input rows that the next one needs too. Its COLUMNS columns lie
// a group's width apart, and share the work of finding the rows.
KERNEL resample_axes(int4 origin, STORED_ARGUMENT in, int4 inSize, __global out_t* restrict out,
                     int4 size, __global const int* restrict firstZ, __global const float* restrict weightsZ,
                     __global const int* restrict firstY, __global const float* restrict weightsY,
                     __global const int* restrict firstX, __global const float* restrict weightsX,
                     __global int* clipFlag) {
    const int left = (ITEM_X - ITEM_X % GROUP_X) * COLUMNS + ITEM_X % GROUP_X;
    const int top = ITEM_Y * ROWS;
    const int z = ITEM_Z;
    if (left >= size.x || top >= size.y || z >= size.z) {
        return;
    }
    Footprint footprint;
    UNROLL for (int i = 0; i < TAPS; ++i) {
        footprint.planes[i] = plane_of(in, inSize, clamp(firstZ[z] + i, 0, inSize.z - 1));
        footprint.weightsZ[i] = weightsZ[(long)z * TAPS + i];
        UNROLL for (int c = 0; c < COLUMNS; ++c) {
            const int x = min(left + c * GROUP_X, size.x - 1);
            footprint.columns[c][i] = clamp(firstX[x] + i, 0, inSize.x - 1);
            footprint.weightsX[c][i] = weightsX[(long)x * TAPS + i];
        }
    }
    out += row_offset(size, z, top) + left;
    int clipped = 0;
    float rows[COLUMNS][TAPS] = {{0}};
    int held = firstY[top] - TAPS;
    for (int y = top; y < min(top + ROWS, size.y); ++y, out += size.x) {
        const int first = firstY[y];
        out_t results[COLUMNS];
#if TAPS == 1
        const int row = clamp(first, 0, inSize.y - 1);
        UNROLL for (int c = 0; c < COLUMNS; ++c) {
            results[c] = out_from_in(read_voxel(in, inSize, footprint.planes[0], row, footprint.columns[c][0]), &clipped);
        }
#else
        held = first < held ? first - TAPS : max(held, first - TAPS);
        _Pragma("unroll 1") for (; held < first; ++held) {
            const int row = clamp(held + TAPS, 0, inSize.y - 1);
            UNROLL for (int c = 0; c < COLUMNS; ++c) {
                UNROLL for (int j = 1; j < TAPS; ++j) {
                    rows[c][j - 1] = rows[c][j];
                }
                rows[c][TAPS - 1] = sample_row(in, &footprint, inSize, row, c);
            }
        }
        UNROLL for (int c = 0; c < COLUMNS; ++c) {
            float total = 0;
            UNROLL for (int j = 0; j < TAPS; ++j) {
                total = add_weighted(total, weightsY[(long)y * TAPS + j], rows[c][j]);
            }
            results[c] = out_from_float(total, &clipped);
        }
#endif
        UNROLL for (int c = 0; c < COLUMNS; ++c) {
            if (left + c * GROUP_X < size.x) {
                out[c * GROUP_X] = results[c];
            }
        }
    }
    report_clipping(clipFlag, clipped);
}
