// Swaps y and x in each plane of a complex array.
KERNEL transpose_planes(int4 origin, __global const float2* restrict in, __global float2* restrict out, int4 size) {
    if (ITEM_X < size.x && ITEM_Y < size.y && ITEM_Z < size.z) {
        out[row_offset(size.yxzw, ITEM_Z, ITEM_X) + ITEM_Y] = in[row_offset(size, ITEM_Z, ITEM_Y) + ITEM_X];
    }
}
