// How many steps lead from each voxel of a flat region to where a flood enters it, so that two floods meet in its
// middle. `levels` are the heights with their lakes filled. A lake goes whole to the first flood, so it has no depth.

#define LAKE 0xFFFFFFFFU
#define UNREACHED 0xFFFFFFFEU

#ifdef ROW_RUN
// `levels` has `size`, with the region at `corner`. The others hold the region alone.
KERNEL mark_entries(int4 origin, __global const float* restrict levels, int4 size, int4 corner, int4 region,
                    int connectivity, __global const float* restrict heights, __global const uint* restrict ids,
                    __global uint* restrict depths) {
    if (ITEM_Y >= region.y || ITEM_Z >= region.z) {
        return;
    }
    FOR_EACH_X(x, region.x) {
        const int4 at = corner + (int4)(x, ITEM_Y, ITEM_Z, 0);
        const long voxel = row_offset(region, ITEM_Z, ITEM_Y) + x;
        const float level = levels[row_offset(size, at.z, at.y) + at.x];
        uint depth = ids[voxel] == 0 || heights[voxel] > level ? LAKE : ids[voxel] > 1 ? 0 : UNREACHED;
        for (int way = 0; way < 27 && depth == UNREACHED; ++way) {
            const int4 step = (int4)(way % 3 - 1, way / 3 % 3 - 1, way / 9 - 1, 0);
            const int4 other = max(min(at + step, size - 1), (int4)0);
            if ((step.x != 0) + (step.y != 0) + (step.z != 0) <= connectivity &&
                levels[row_offset(size, other.z, other.y) + other.x] > level) {
                depth = 0;
            }
        }
        depths[voxel] = depth;
    }
}
#endif

// There and back along a line for each work-item.
KERNEL spread_depths(int4 origin, __global const float* restrict levels, int4 lines, long strideX, long strideY,
                     long stride, int length, __global uint* restrict depths, __global int* changed) {
    if (ITEM_X >= lines.x || ITEM_Y >= lines.y) {
        return;
    }
    long voxel = ITEM_X * strideX + ITEM_Y * strideY;
    bool hasChanged = false;
    uint depth = depths[voxel];
    for (int step = 1; step < 2 * length - 1; ++step) {
        const long before = voxel;
        const uint reached = min(depth, UNREACHED) + 1;
        voxel += step < length ? stride : -stride;
        depth = depths[voxel];
        if (reached < depth && depth != LAKE && levels[voxel] == levels[before]) {
            depths[voxel] = depth = reached;
            hasChanged = true;
        }
    }
    if (hasChanged) {
        *changed = 1;
    }
}
