// Adds `part`, weighted by a product of one factor for each axis, to a box of `total`.

KERNEL blend_into(int4 origin, __global float* restrict total, int4 totalSize, int4 corner,
                  __global const float* restrict part, int4 size, __global const float* restrict factorsZ,
                  __global const float* restrict factorsY, __global const float* restrict factorsX) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    total += row_offset(totalSize, corner.z + ITEM_Z, corner.y + ITEM_Y) + corner.x;
    part += row_offset(size, ITEM_Z, ITEM_Y);
    const float factor = factorsZ[ITEM_Z] * factorsY[ITEM_Y];
    FOR_EACH_X(x, size.x) {
        total[x] = fma(factor * factorsX[x], part[x], total[x]);
    }
}
