#include "types.cl"

#ifdef OUT
// log10(1 + |F|^2), each voxel moved up by `shift` and around the end.
KERNEL log_power(int4 origin, __global const float2* restrict in, __global out_t* restrict out, int4 size,
                 int4 shift, __global int* clipFlag) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    in += row_offset(size, (ITEM_Z + size.z - shift.z) % size.z, (ITEM_Y + size.y - shift.y) % size.y);
    out += row_offset(size, ITEM_Z, ITEM_Y);
    int clipped = 0;
    FOR_EACH_X(x, size.x) {
        const float2 value = in[x < shift.x ? x + size.x - shift.x : x - shift.x];
        const float power = value.x * value.x + value.y * value.y;
        out[x] = out_from_float(isinf(power) ? 2 * log10(hypot(value.x, value.y)) : log1p(power) * M_LOG10E_F, &clipped);
    }
    report_clipping(clipFlag, clipped);
}
#endif

// The whole spectrum of real voxels from its half: F(-k) is the conjugate of F(k) along the axes in `flips`.
KERNEL complete_spectrum(int4 origin, __global const float2* restrict in, __global float2* restrict out, int4 size,
                         int4 flips) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const int4 inSize = (int4)(size.x / 2 + 1, size.yzw);
    __global const float2* same = in + row_offset(inSize, ITEM_Z, ITEM_Y);
    __global const float2* opposite = in + row_offset(inSize, flips.z ? (size.z - ITEM_Z) % size.z : ITEM_Z,
                                                      flips.y ? (size.y - ITEM_Y) % size.y : ITEM_Y);
    out += row_offset(size, ITEM_Z, ITEM_Y);
    FOR_EACH_X(x, size.x) {
        out[x] = x < inSize.x ? same[x] : opposite[size.x - x] * (float2)(1.0f, -1.0f);
    }
}
