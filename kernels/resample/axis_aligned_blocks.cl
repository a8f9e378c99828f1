// axis_aligned.cl for a CPU, with the same sums in the same order. A work-item makes a block of PLANES by ROWS by
// SPAN results. It interpolates each input row along x once, which is the only part that is not vector code.

#include "types.cl"
#include "resample/weights.cl"

#define MOST_ROWS (ROWS * TAPS)

KERNEL resample_axes_in_blocks(int4 origin, __global const in_t* restrict in, int4 inSize,
                               __global out_t* restrict out, int4 size, __global const int* restrict firstZ,
                               __global const float* restrict weightsZ, __global const int* restrict firstY,
                               __global const float* restrict weightsY, __global const int* restrict firstX,
                               __global const float* restrict weightsX, __global int* clipFlag) {
    const int4 at = (int4)(ITEM_X * SPAN, ITEM_Y * ROWS, ITEM_Z * PLANES, 0);
    const int width = min(SPAN, size.x - at.x);
    const int height = min(ROWS, size.y - at.y);

    int columns[TAPS][SPAN];
    float alongX[TAPS][SPAN];
    for (int x = 0; x < width; ++x) {
        UNROLL for (int i = 0; i < TAPS; ++i) {
            columns[i][x] = clamp(firstX[at.x + x] + i, 0, inSize.x - 1);
            alongX[i][x] = weightsX[(long)(at.x + x) * TAPS + i];
        }
    }
    // The input rows that the block reads, and where among them the taps of each of its own rows start.
    int rows[MOST_ROWS];
    int starts[ROWS];
    int rowCount = 0;
    for (int y = 0; y < height; ++y) {
        const int first = firstY[at.y + y];
        const int advance = y > 0 && first >= firstY[at.y + y - 1] ? min(first - firstY[at.y + y - 1], TAPS) : TAPS;
        for (int j = TAPS - advance; j < TAPS; ++j) {
            rows[rowCount++] = clamp(first + j, 0, inSize.y - 1);
        }
        starts[y] = rowCount - TAPS;
    }

    // Input plane p is kept in slot p % TAPS.
    float planes[TAPS][MOST_ROWS][SPAN];
    float blended[MOST_ROWS][SPAN];
    int held[TAPS];
    UNROLL for (int k = 0; k < TAPS; ++k) {
        held[k] = -1;
    }
    int clipped = 0;
    for (int z = at.z; z < min(at.z + PLANES, size.z); ++z) {
        int slots[TAPS];
        float weights[TAPS];
        for (int k = 0; k < TAPS; ++k) {
            const int plane = clamp(firstZ[z] + k, 0, inSize.z - 1);
            const int slot = slots[k] = plane % TAPS;
            weights[k] = weightsZ[(long)z * TAPS + k];
            for (int row = 0; row < rowCount && held[slot] != plane; ++row) {
                __global const in_t* voxels = in + row_offset(inSize, plane, rows[row]);
                for (int x = 0; x < width; ++x) {
                    float total = 0;
                    UNROLL for (int i = 0; i < TAPS; ++i) {
                        total = add_weighted(total, alongX[i][x], in_to_float(voxels[columns[i][x]]));
                    }
                    planes[slot][row][x] = total;
                }
            }
            held[slot] = plane;
        }
        for (int row = 0; row < rowCount; ++row) {
            for (int x = 0; x < width; ++x) {
                float total = 0;
                UNROLL for (int k = 0; k < TAPS; ++k) {
                    total = add_weighted(total, weights[k], planes[slots[k]][row][x]);
                }
                blended[row][x] = total;
            }
        }
        for (int y = 0; y < height; ++y) {
            UNROLL for (int j = 0; j < TAPS; ++j) {
                weights[j] = weightsY[(long)(at.y + y) * TAPS + j];
            }
            __global out_t* results = out + row_offset(size, z, at.y + y) + at.x;
            for (int x = 0; x < width; ++x) {
                float total = 0;
                UNROLL for (int j = 0; j < TAPS; ++j) {
                    total = add_weighted(total, weights[j], blended[starts[y] + j][x]);
                }
                results[x] = out_from_float(total, &clipped);
            }
        }
    }
    report_clipping(clipFlag, clipped);
}
