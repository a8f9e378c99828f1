// Non-local means for a GPU, with the arguments of patches.cl. A group is a tile, `width` work-items wide, across
// the axis of the runs. For each offset it sums the squared differences along the runs in registers, and then along
// the other two axes through local memory. The work-items on its rim only supply their neighbours' patches.
// Every sum starts at its own middle term, and so does not depend on where the tile lies.

#include "types.cl"

INLINE void publish(const float* sums, __local float* shared) {
    UNROLL for (int i = 0; i < RUN; ++i) {
        shared[i * GROUP_X] = sums[i];
    }
}

INLINE void add_neighbours(float* sums, __local const float* shared, int gap, int radius) {
    UNROLL for (int r = 1; r <= LARGEST_RADIUS; ++r) {
        if (r <= radius) {
            UNROLL for (int i = 0; i < RUN; ++i) {
                sums[i] += shared[i * GROUP_X - r * gap] + shared[i * GROUP_X + r * gap];
            }
        }
    }
}

// `own` and `changes` point at the run's first voxel, and have room for the radius on both sides.
INLINE void sum_along_run(float* sums, float* changes, const float* own, __global const float* other, int stride,
                          int radius) {
    UNROLL for (int i = 0; i < RUN; ++i) {
        changes[i] = other[(long)i * stride] - own[i];
        sums[i] = changes[i] * changes[i];
    }
    UNROLL for (int r = 1; r <= LARGEST_RADIUS; ++r) {
        if (r > radius) {
            break;
        }
        changes[-r] = other[(long)-r * stride] - own[-r];
        changes[RUN - 1 + r] = other[(long)(RUN - 1 + r) * stride] - own[RUN - 1 + r];
        UNROLL for (int i = 0; i < RUN; ++i) {
            sums[i] = fma(changes[i + r], changes[i + r], fma(changes[i - r], changes[i - r], sums[i]));
        }
    }
}

KERNEL average_similar_tiles(int4 origin, __global const float* restrict in, int4 inStride,
                             __global out_t* restrict out, int4 outStride, int4 size, int4 patch, int4 search,
                             float perSquaredDifference, int width, __global int* clipFlag) {
    __local float ofRuns[RUN * GROUP_X];
    __local float ofSlices[RUN * GROUP_X];
#ifdef PATCH_x
    patch = (int4)(PATCH_x, PATCH_y, PATCH_z, 0);
#endif
    const int member = get_local_id(0);
    const int2 inner = (int2)(width - 2 * patch.x, GROUP_X / width - 2 * patch.z);
    const int2 inTile = (int2)(member % width - patch.x, member / width - patch.z);
    const int x = (origin.x / GROUP_X + (int)get_group_id(0)) * inner.x + inTile.x;
    const int across = ITEM_Z * inner.y + inTile.y;
    const int start = ITEM_Y * RUN;
    const bool hasSlice = inTile.y >= 0 && inTile.y < inner.y && across < size.z;
    const bool hasResult = hasSlice && inTile.x >= 0 && inTile.x < inner.x && x < size.x;
    const int4 reach = patch + search;
    in += (long)(min(across, size.z - 1 + patch.z) + reach.z) * inStride.z + (long)(start + reach.y) * inStride.y +
          min(x, size.x - 1 + patch.x) + reach.x;

    float own[RUN + 2 * LARGEST_RADIUS];
    UNROLL for (int i = -LARGEST_RADIUS; i < RUN + LARGEST_RADIUS; ++i) {
        own[LARGEST_RADIUS + i] = in[(long)clamp(i, -patch.y, RUN - 1 + patch.y) * inStride.y];
    }
    // Summing differences from the centre keeps the digits that a large offset would take.
    float weights[RUN] = {0};
    float weighted[RUN] = {0};
    __global const float* other = in - (long)search.z * inStride.z - (long)search.y * inStride.y - search.x;
    const int4 searched = 2 * search + 1;
    const float toExponent = fmax(-M_LOG2E_F * perSquaredDifference, -FLT_MAX);
    int2 step = 0;
    for (int left = searched.x * searched.y * searched.z; left > 0; --left) {
        float changes[RUN + 2 * LARGEST_RADIUS];
        float sums[RUN];
        sum_along_run(sums, changes + LARGEST_RADIUS, own + LARGEST_RADIUS, other, inStride.y, patch.y);
        publish(sums, ofRuns + member);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (hasSlice) {
            add_neighbours(sums, ofRuns + member, width, patch.z);
            publish(sums, ofSlices + member);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (hasResult) {
            add_neighbours(sums, ofSlices + member, 1, patch.x);
            UNROLL for (int i = 0; i < RUN; ++i) {
                const float weight = exp2(sums[i] * toExponent);
                weights[i] += weight;
                weighted[i] = fma(weight, changes[LARGEST_RADIUS + i], weighted[i]);
            }
        }

        ++other;
        if (++step.x == searched.x) {
            other += inStride.y - searched.x;
            step = (int2)(0, step.y + 1);
        }
        if (step.y == searched.y) {
            other += inStride.z - (long)searched.y * inStride.y;
            step.y = 0;
        }
    }

    if (hasResult) {
        out += (long)across * outStride.z + (long)start * outStride.y + x;
        int clipped = 0;
        UNROLL for (int i = 0; i < RUN; ++i) {
            if (start + i < size.y) {
                out[(long)i * outStride.y] = out_from_float(own[LARGEST_RADIUS + i] + weighted[i] / weights[i], &clipped);
            }
        }
        report_clipping(clipFlag, clipped);
    }
}
