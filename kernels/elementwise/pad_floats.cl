// A float32 copy that already holds the border, so that kernels which read wide windows need no checks.

#include "types.cl"

KERNEL pad_floats(int4 origin, __global const in_t* restrict in, int4 inSize, __global float* restrict out, int4 size,
                  __global const int* restrict tableZ, __global const int* restrict tableY,
                  __global const int* restrict tableX, float outside) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const int z = tableZ[ITEM_Z];
    const int y = tableY[ITEM_Y];
    in += row_offset(inSize, max(z, 0), max(y, 0));
    out += row_offset(size, ITEM_Z, ITEM_Y);
    FOR_EACH_X(x, size.x) {
        const float voxel = in_to_float(in[max(tableX[x], 0)]);
        out[x] = (z | y | tableX[x]) < 0 ? outside : voxel;
    }
}
