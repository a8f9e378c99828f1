// Perlin's gradient noise. For each index of each axis, the host gives the lattice cell (modulo 256) and the place
// in it.

#include "types.cl"

INLINE float fade(float t) {
    return t * t * t * (t * (6 * t - 15) + 10);
}

KERNEL perlin(int4 origin, __global out_t* restrict out, int4 size, __global const float2* restrict placesZ,
              __global const float2* restrict placesY, __global const float2* restrict placesX,
              __global const int* restrict permutation, __global const float4* restrict gradients,
              __global int* clipFlag) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    out += row_offset(size, ITEM_Z, ITEM_Y);
    int clipped = 0;
    FOR_EACH_X(x, size.x) {
        const float2 px = placesX[x];
        const float2 py = placesY[ITEM_Y];
        const float2 pz = placesZ[ITEM_Z];
        float value = 0;
        UNROLL for (int corner = 0; corner < 8; ++corner) {
            const int ux = corner & 1;
            const int uy = corner >> 1 & 1;
            const int uz = corner >> 2;
            int hash = permutation[((int)px.x + ux) & 255];
            hash = permutation[(hash + (int)py.x + uy) & 255];
            hash = permutation[(hash + (int)pz.x + uz) & 255];
            const float4 gradient = gradients[hash & 15];
            const float weight = (ux ? fade(px.y) : 1 - fade(px.y)) * (uy ? fade(py.y) : 1 - fade(py.y)) *
                                 (uz ? fade(pz.y) : 1 - fade(pz.y));
            value += weight * (gradient.x * (px.y - ux) + gradient.y * (py.y - uy) + gradient.z * (pz.y - uz));
        }
        out[x] = out_from_float(value, &clipped);
    }
    report_clipping(clipFlag, clipped);
}
