// Makes complex voxels from an array of real parts and one of imaginary parts.

KERNEL join_parts(int4 origin, __global const float* restrict real, __global const float* restrict imaginaryPart,
                  __global float2* restrict out, int4 size) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const long row = row_offset(size, ITEM_Z, ITEM_Y);
    FOR_EACH_X(x, size.x) {
        out[row + x] = (float2)(real[row + x], imaginaryPart[row + x]);
    }
}
