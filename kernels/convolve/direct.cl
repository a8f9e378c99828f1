// Convolution by its definition, over a padded array. A work-item makes ROWS rows, which share each weight.

#include "floats.cl"
#include "storage.cl"

#ifdef IMAGE
INLINE floats_t read_floats(STORED in, int4 size, int z, int y, int x) {
    float lanes[LANES];
    for (int lane = 0; lane < LANES; ++lane) {
        lanes[lane] = read_voxel(in, size, z, y, x + lane);
    }
#if VECTORS
    return vload16(0, lanes);
#else
    return lanes[0];
#endif
}
#endif

KERNEL convolve_directly(int4 origin, STORED_ARGUMENT in, int4 inSize,
                         __global const float* restrict weights, int4 window, __global out_t* restrict out, int4 size,
                         __global int* clipFlag) {
    const int x = ITEM_X * LANES;
    const int top = ITEM_Y * ROWS;
    if (x >= size.x || top >= size.y || ITEM_Z >= size.z) {
        return;
    }
#ifndef IMAGE
    in += row_offset(inSize, ITEM_Z, top) + x;
#endif
    // The last weight meets the first voxel.
    weights += row_offset(window, window.z, 0);

    // Rows and planes are summed apart, which keeps the rounding error small.
    floats_t total[ROWS] = {0};
    for (int dz = 0; dz < window.z; ++dz) {
        floats_t plane[ROWS] = {0};
        for (int dy = 0; dy < window.y; ++dy) {
            floats_t row[ROWS] = {0};
            for (int dx = 0; dx < window.x; ++dx) {
                const float weight = *--weights;
                // As in SciPy, a weight of zero lets no NaN in.
                if (weight != 0) {
                    UNROLL for (int i = 0; i < ROWS; ++i) {
#ifdef IMAGE
                        const floats_t voxels = read_floats(in, inSize, ITEM_Z + dz, top + dy + i, x + dx);
#else
                        const floats_t voxels = load_floats(in + row_offset(inSize, dz, dy) + i * inSize.x + dx);
#endif
                        row[i] = fma((floats_t)weight, voxels, row[i]);
                    }
                }
            }
            UNROLL for (int i = 0; i < ROWS; ++i) {
                plane[i] += row[i];
            }
        }
        UNROLL for (int i = 0; i < ROWS; ++i) {
            total[i] += plane[i];
        }
    }

    int clipped = 0;
    UNROLL for (int i = 0; i < ROWS; ++i) {
        if (top + i < size.y) {
            write_floats(total[i], out + row_offset(size, ITEM_Z, top + i) + x, size.x - x, &clipped);
        }
    }
    report_clipping(clipFlag, clipped);
}
