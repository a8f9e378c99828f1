// Makes the array of keys that kernels/rank/keys.cl describes.

#include "types.cl"

#ifndef FLIP
#define FLIP 0
#define NAN_KEY 0
#endif
#define flipped(key) ((stored_key_t)((key) ^ (stored_key_t)(FLIP)))

KERNEL pad_keys(int4 origin, __global const in_t* restrict in, int4 inSize, __global stored_key_t* restrict keys,
                int4 size, __global const int* restrict tableZ, __global const int* restrict tableY,
                __global const int* restrict tableX, ulong outside) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const int z = tableZ[ITEM_Z];
    const int y = tableY[ITEM_Y];
    in += row_offset(inSize, max(z, 0), max(y, 0));
    keys += row_offset(size, ITEM_Z, ITEM_Y);
    FOR_EACH_X(x, size.x) {
        const int column = tableX[x];
        const in_t voxel = in[max(column, 0)];
        keys[x] = (z | y | column) < 0 ? flipped(outside)
                  : in_is_nan(voxel)   ? (stored_key_t)NAN_KEY
                                       : flipped(in_to_key(voxel));
    }
}
