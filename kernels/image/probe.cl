// Writes out all four channels of each pixel as READ gives them, for the host to compare with what it stored.

__constant sampler_t exact_sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

KERNEL probe_image(int4 origin, __read_only image3d_t image, int4 size, __global uint4* out) {
    out[row_offset(size, ITEM_Z, ITEM_Y) + ITEM_X] =
        as_uint4(READ(image, exact_sampler, (int4)(ITEM_X, ITEM_Y, ITEM_Z, 0)));
}
