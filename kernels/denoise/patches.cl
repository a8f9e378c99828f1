// Non-local means in one launch, and with BILATERAL the bilateral filter, over a padded array.
// A work-item makes RUN results along one axis, whose patches share their slices across it. The int4 arguments are
// (x, along that axis, across it).

#include "floats.cl"

KERNEL average_similar(int4 origin, __global const float* restrict in, int4 inStride, __global out_t* restrict out,
                       int4 outStride, int4 size, int4 patch, int4 search, float perSquaredDifference,
                       __global const float* restrict perSquaredOffset, __global int* clipFlag) {
    const int x = ITEM_X * LANES;
    const int start = ITEM_Y * RUN;
    if (x >= size.x || start >= size.y || ITEM_Z >= size.z) {
        return;
    }
    // The first corner of the first result's own patch, and the way from there to its centre.
    in += (long)(ITEM_Z + search.z) * inStride.z + (long)(start + search.y) * inStride.y + x + search.x;
    const long toCentre = (long)patch.z * inStride.z + (long)patch.y * inStride.y + patch.x;

    // Summing differences from the centre keeps the digits that a large offset would take.
    floats_t centre[RUN];
    floats_t weights[RUN] = {0};
    floats_t changes[RUN] = {0};
    UNROLL for (int i = 0; i < RUN; ++i) {
        centre[i] = load_floats(in + toCentre + (long)i * inStride.y);
    }
    for (int across = -search.z; across <= search.z; ++across) {
        for (int along = -search.y; along <= search.y; ++along) {
            for (int dx = -search.x; dx <= search.x; ++dx) {
                __global const float* other = in + (long)across * inStride.z + (long)along * inStride.y + dx;
#ifdef BILATERAL
                const float nearness = perSquaredOffset[0] * (across * across) + perSquaredOffset[1] * (along * along) +
                                       perSquaredOffset[2] * (dx * dx);
#else
                floats_t distances[RUN] = {0};
                for (int slice = 0; slice < RUN + 2 * patch.y; ++slice) {
                    floats_t sum = 0;
                    for (int row = 0; row <= 2 * patch.z; ++row) {
                        const long first = (long)slice * inStride.y + (long)row * inStride.z;
                        for (int i = 0; i <= 2 * patch.x; ++i) {
                            const floats_t difference = load_floats(in + first + i) - load_floats(other + first + i);
                            sum = fma(difference, difference, sum);
                        }
                    }
                    UNROLL for (int i = 0; i < RUN; ++i) {
                        if ((uint)(slice - i) <= (uint)(2 * patch.y)) {
                            distances[i] += sum;
                        }
                    }
                }
#endif
                UNROLL for (int i = 0; i < RUN; ++i) {
                    const floats_t change = load_floats(other + toCentre + (long)i * inStride.y) - centre[i];
#ifdef BILATERAL
                    const floats_t weight = exp(-(change * change * perSquaredDifference + nearness));
#else
                    const floats_t weight = exp(-distances[i] * perSquaredDifference);
#endif
                    weights[i] += weight;
                    changes[i] = fma(weight, change, changes[i]);
                }
            }
        }
    }

    out += (long)ITEM_Z * outStride.z + (long)start * outStride.y + x;
    int clipped = 0;
    UNROLL for (int i = 0; i < RUN; ++i) {
        if (start + i < size.y) {
            write_floats(centre[i] + changes[i] / weights[i], out + (long)i * outStride.y, size.x - x, &clipped);
        }
    }
    report_clipping(clipFlag, clipped);
}
