// Copies pixels between two layouts, because OpenCL has no images of three channels. Spare bytes become 0.

KERNEL repack_pixels(int4 origin, __global const uchar* in, int inBytes, __global uchar* out, int outBytes,
                     int4 size) {
    if (ITEM_X >= size.x) {
        return;
    }
    const long pixel = row_offset(size, ITEM_Z, ITEM_Y) + ITEM_X;
    for (int i = 0; i < outBytes; ++i) {
        out[pixel * outBytes + i] = i < inBytes ? in[pixel * inBytes + i] : 0;
    }
}
