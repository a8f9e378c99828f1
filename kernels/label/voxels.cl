// Single voxels, and voxels of any type as labels.
#include "types.cl"

KERNEL gather(int4 origin, __global const in_t* restrict in, __global const long* restrict offsets, int count,
              __global in_t* restrict out) {
    if (ITEM_X < count) {
        out[ITEM_X] = in[offsets[ITEM_X]];
    }
}

#ifdef ROW_RUN
// `worst` gets the highest key of a voxel that is no label, as float32.
KERNEL as_labels(int4 origin, __global const in_t* restrict in, int4 size, __global uint* restrict out,
                 __global uint* worst) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const long row = row_offset(size, ITEM_Z, ITEM_Y);
    uint highest = 0;
    FOR_EACH_X(x, size.x) {
        const in_t voxel = in[row + x];
        int isNoLabel = 0;
        const uint label = out_from_in(voxel, &isNoLabel);
#if IN_FLOAT_BITS
        isNoLabel |= (in_to_double(voxel) & ~DOUBLE_SIGN) != to_double_uint32(label);
#endif
        out[row + x] = label;
        highest = isNoLabel ? max(highest, max(to_key_float32(in_to_float(voxel)), 1U)) : highest;
    }
    if (highest != 0) {
        atomic_max(worst, highest);
    }
}
#endif
