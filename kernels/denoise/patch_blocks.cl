// Non-local means for a CPU. A work-item makes a block of BLOCK_Z by BLOCK_Y vectors in its cache. For each offset
// it sums the squared differences along x, then y, then z, so that overlapping patches share their sums. Every sum
// starts anew at its own first term, and so does not depend on where the block lies.

#include "floats.cl"

// exp(-x) for x from 0, to 2e-7. What would be subnormal is 0, because a CPU may crawl through such numbers.
INLINE floats_t falling_exp(floats_t x) {
    const float rounder = 0x1.8p23f;
    const floats_t shifted = fma(x, (floats_t)-M_LOG2E_F, (floats_t)rounder);
    const floats_t exponent = shifted - rounder;
    const floats_t r = fma(exponent, (floats_t)-0x1.7f7d1cp-20f, fma(exponent, (floats_t)-0x1.62e4p-1f, -x));
    floats_t series = fma(r, (floats_t)(1.0f / 720), (floats_t)(1.0f / 120));
    series = fma(series, r, (floats_t)(1.0f / 24));
    series = fma(series, r, (floats_t)(1.0f / 6));
    series = fma(series, r, (floats_t)0.5f);
    series = fma(series, r, (floats_t)1);
    series = fma(series, r, (floats_t)1);
    const floats_t power = as_float16((as_uint16(shifted) + 127) << 23);
    return x > 80 ? (floats_t)0 : series * power;
}

// The usual radii get loops of a fixed length. The order of the terms is the same.
#define WITH_CONSTANT(name, value, statement) \
    if (value == 2) {                         \
        const int name = 2;                   \
        statement;                            \
    } else if (value == 1) {                  \
        const int name = 1;                   \
        statement;                            \
    } else {                                  \
        const int name = value;               \
        statement;                            \
    }

INLINE void sum_along_rows(floats_t* sums, int rows, __global const float* own, long offset, int stride, int radius) {
    for (int y = 0; y < rows; ++y, own += stride) {
        floats_t sum = 0;
        UNROLL for (int i = 0; i <= 2 * radius; ++i) {
            const floats_t difference = load_floats(own + i) - load_floats(own + offset + i);
            sum = fma(difference, difference, sum);
        }
        sums[y] = sum;
    }
}

INLINE void sum_neighbours(floats_t* sums, int count, const floats_t* terms, int gap, int radius) {
    for (int i = 0; i < count; ++i) {
        floats_t sum = terms[i];
        UNROLL for (int j = 1; j <= 2 * radius; ++j) {
            sum += terms[i + j * gap];
        }
        sums[i] = sum;
    }
}

KERNEL average_similar_blocks(int4 origin, __global const float* restrict in, int4 inSize,
                              __global out_t* restrict out, int4 size, int4 patch, int4 search,
                              float perSquaredDifference, __global int* clipFlag) {
    const int4 at = (int4)(ITEM_X * LANES, ITEM_Y * BLOCK_Y, ITEM_Z * BLOCK_Z, 0);
    const int rows = min(BLOCK_Y, size.y - at.y);
    const int planes = min(BLOCK_Z, size.z - at.z);
    const long plane = row_offset(inSize, 1, 0);
    // The first corner of the first result's own patch, and its centre.
    in += row_offset(inSize, at.z + search.z, at.y + search.y) + at.x + search.x;
    __global const float* centres = in + row_offset(inSize, patch.z, patch.y) + patch.x;

    floats_t alongX[BLOCK_Y + 2 * LARGEST_RADIUS];
    floats_t inPlanes[(BLOCK_Z + 2 * LARGEST_RADIUS) * BLOCK_Y];
    floats_t distances[BLOCK_Y];
    // Summing differences from the centre keeps the digits that a large offset would take.
    floats_t weights[BLOCK_Z * BLOCK_Y];
    floats_t changes[BLOCK_Z * BLOCK_Y];
    for (int i = 0; i < planes * rows; ++i) {
        weights[i] = 0;
        changes[i] = 0;
    }
    for (int dz = -search.z; dz <= search.z; ++dz) {
        for (int dy = -search.y; dy <= search.y; ++dy) {
            for (int dx = -search.x; dx <= search.x; ++dx) {
                const long offset = row_offset(inSize, dz, dy) + dx;
                for (int z = 0; z < planes + 2 * patch.z; ++z) {
                    WITH_CONSTANT(radius, patch.x,
                                  sum_along_rows(alongX, rows + 2 * patch.y, in + z * plane, offset, inSize.x, radius))
                    WITH_CONSTANT(radius, patch.y, sum_neighbours(inPlanes + z * rows, rows, alongX, 1, radius))
                }
                for (int z = 0; z < planes; ++z) {
                    WITH_CONSTANT(radius, patch.z, sum_neighbours(distances, rows, inPlanes + z * rows, rows, radius))
                    __global const float* centre = centres + z * plane;
                    for (int y = 0; y < rows; ++y, centre += inSize.x) {
                        const floats_t weight = falling_exp(distances[y] * perSquaredDifference);
                        weights[z * rows + y] += weight;
                        changes[z * rows + y] =
                            fma(weight, load_floats(centre + offset) - load_floats(centre), changes[z * rows + y]);
                    }
                }
            }
        }
    }

    int clipped = 0;
    for (int z = 0; z < planes; ++z) {
        for (int y = 0; y < rows; ++y) {
            const floats_t centre = load_floats(centres + row_offset(inSize, z, y));
            write_floats(centre + changes[z * rows + y] / weights[z * rows + y],
                         out + row_offset(size, at.z + z, at.y + y) + at.x, size.x - at.x, &clipped);
        }
    }
    report_clipping(clipFlag, clipped);
}
