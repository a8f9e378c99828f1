// What comes before, between and after the two transforms of a block.

#include "types.cl"

// The tables say which voxel each of `count` positions reads, or -1 for `cval`. Zeros fill the rest.
KERNEL load_block(int4 origin, __global const in_t* restrict in, int4 inSize, __global const int* planes,
                  __global const int* rows, __global const int* columns, int4 count, float cval,
                  __global float* restrict out, int4 size, __global int* spoiled, int number) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const int width = ITEM_Y < count.y && ITEM_Z < count.z ? count.x : 0;
    const int z = width > 0 ? planes[ITEM_Z] : -1;
    const int y = width > 0 ? rows[ITEM_Y] : -1;
    in += row_offset(inSize, max(z, 0), max(y, 0));
    out += row_offset(size, ITEM_Z, ITEM_Y);
    int finite = 1;
    FOR_EACH_X(x, size.x) {
        const float value = x >= width ? 0.0f : (z | y | columns[x]) < 0 ? cval : in_to_float(in[columns[x]]);
        finite &= is_finite_float32(value);
        out[x] = value;
    }
    if (!finite) {
        *spoiled = number;
    }
}

KERNEL multiply_spectra(int4 origin, __global float2* restrict spectrum, __global const float2* restrict factors,
                        int4 size) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const long row = row_offset(size, ITEM_Z, ITEM_Y);
    FOR_EACH_X(x, size.x) {
        const float2 a = spectrum[row + x];
        const float2 b = factors[row + x];
        spectrum[row + x] = (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
    }
}

#ifdef OUT
KERNEL store_block(int4 origin, __global const float* restrict in, int4 inSize, int4 from,
                   __global out_t* restrict out, int4 outSize, int4 to, int4 size, __global int* clipFlag) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    in += row_offset(inSize, from.z + ITEM_Z, from.y + ITEM_Y) + from.x;
    out += row_offset(outSize, to.z + ITEM_Z, to.y + ITEM_Y) + to.x;
    int clipped = 0;
    FOR_EACH_X(x, size.x) {
        out[x] = out_from_float(in[x], &clipped);
    }
    report_clipping(clipFlag, clipped);
}
#endif
