// Calls the user's `float filter(Window window, __global const float* parameters)` for every voxel.

KERNEL run_custom_filter(int4 origin, __global const float* in, int4 inSize, int4 halo, int4 corner,
                         __global const float* parameters, __global out_t* out, int4 size, __global int* clipFlag) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    in += row_offset(inSize, ITEM_Z + halo.z, ITEM_Y + halo.y) + halo.x;
    out += row_offset(size, ITEM_Z, ITEM_Y);
    int clipped = 0;
    FOR_EACH_X(x, size.x) {
        const Window window = {in + x, inSize, halo, corner.z + ITEM_Z, corner.y + ITEM_Y, corner.x + x};
        out[x] = out_from_float(filter(window, parameters), &clipped);
    }
    report_clipping(clipFlag, clipped);
}
