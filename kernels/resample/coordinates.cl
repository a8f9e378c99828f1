// Turns coordinates of any voxel type into fixed point.

#include "types.cl"
#include "resample/fixed_point.cl"

KERNEL to_fixed_point(int4 origin, __global const in_t* restrict in, int4 inSize, int4 corner,
                      __global long* restrict out, int4 size) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    in += row_offset(inSize, corner.z + ITEM_Z, corner.y + ITEM_Y) + corner.x;
    out += row_offset(size, ITEM_Z, ITEM_Y);
    FOR_EACH_X(x, size.x) {
        const long fixed = in_is_finite(in[x]) ? double_to_long(in_to_double(in[x]), 32) : NOWHERE;
        out[x] = fixed < -FARTHEST_FIELD || fixed > FARTHEST_FIELD ? NOWHERE : fixed;
    }
}
