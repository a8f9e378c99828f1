// The distance along one ray from each voxel to the first that has another label or lies outside the stack.
// The host lists the ray's steps, so that no rounding happens here: each has the offset, rounded down on the
// axes that are marked in w as lying on a tie.

// `corner` is the first voxel's place in the stack, `held` that of `labels`. `beyond` is set if a ray needs a
// part of the stack that `labels` lacks.
KERNEL follow_ray(int4 origin, __global const uint* restrict labels, int4 held, int4 heldSize, int4 stackSize,
                  int4 corner, int4 grid, __global const int4* restrict steps, __global const float* restrict distances,
                  __global float* restrict out, int4 size, __global int* beyond) {
    if (ITEM_X >= size.x || ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const int3 start = corner.xyz + (int3)(ITEM_X, ITEM_Y, ITEM_Z) * grid.xyz;
    int3 at = start - held.xyz;
    const uint own = labels[row_offset(heldSize, at.z, at.y) + at.x];
    float distance = 0;
    for (int m = 0; own != 0; ++m) {
        const int4 step = steps[m];
        distance = distances[m];
        at = start + step.xyz;
        at += at & (int3)(step.w, step.w >> 1, step.w >> 2) & 1;
        if (at.x < 0 || at.y < 0 || at.z < 0 || at.x >= stackSize.x || at.y >= stackSize.y || at.z >= stackSize.z) {
            break;
        }
        at -= held.xyz;
        if (at.x < 0 || at.y < 0 || at.z < 0 || at.x >= heldSize.x || at.y >= heldSize.y || at.z >= heldSize.z) {
            *beyond = 1;
            break;
        }
        if (labels[row_offset(heldSize, at.z, at.y) + at.x] != own) {
            break;
        }
    }
    out[row_offset(size, ITEM_Z, ITEM_Y) + ITEM_X] = distance;
}
