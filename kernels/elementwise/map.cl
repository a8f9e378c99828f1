// Functions of one or two voxels at the same place. The host defines one MAP_ name, and OTHER as the type of
// a second array. `first` and `second` are the function's constants, as bits.

#include "types.cl"

#ifdef OTHER
typedef PASTE(raw_, OTHER) other_t;
#else
typedef uchar other_t;
#endif

INLINE out_t map(in_t voxel, other_t other, ulong first, ulong second, int* clipped) {
#if defined(MAP_CONVERT)
    return out_from_in(voxel, clipped);
#elif defined(MAP_COMPLEX_PART)
    const float2 z = in_to_complex(voxel);
    return out_from_float(first == 0 ? hypot(z.x, z.y) : first == 1 ? atan2(z.y, z.x) : first == 2 ? z.x : z.y, clipped);
#elif defined(MAP_KEY_BETWEEN)
    const key_t key = in_to_key(voxel);
    return out_from_integer((key >= (key_t)first) & (key <= (key_t)second), clipped);
#elif defined(MAP_REPLACE_OUTLIER) && IN_FLOAT_BITS
    const float excess = in_to_float(voxel) - in_to_float(other);
    return out_from_in(excess >= as_float((uint)first) || -excess >= as_float((uint)second) ? other : voxel, clipped);
#elif defined(MAP_REPLACE_OUTLIER)
    const long excess = (long)voxel - (long)other;
    return out_from_in(excess >= (long)first || -excess >= (long)second ? other : voxel, clipped);
#elif defined(MAP_SUBTRACT_INTEGER)
    return out_from_integer((long)voxel - (long)first, clipped);
#elif defined(MAP_SUBTRACT_FLOAT)
    return out_from_float(in_to_float(voxel) - as_float((uint)first), clipped);
#elif defined(MAP_SUBTRACT) && (IN_FLOAT_BITS || PASTE(FLOAT_BITS_, OTHER))
    return out_from_float(in_to_float(voxel) - PASTE(to_float_, OTHER)(other), clipped);
#elif defined(MAP_SUBTRACT)
    return out_from_integer((long)voxel - (long)other, clipped);
#endif
}

// A stride of 0 repeats `other` along that axis.
KERNEL map_voxels(int4 origin, __global const in_t* restrict in, int4 inSize, int4 corner, int4 step,
                  __global const other_t* other, long otherOffset, int4 otherStride, __global out_t* restrict out,
                  int4 size, ulong first, ulong second, __global int* clipFlag) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    in += row_offset(inSize, corner.z + ITEM_Z * step.z, corner.y + ITEM_Y * step.y) + corner.x;
    out += row_offset(size, ITEM_Z, ITEM_Y);
    int clipped = 0;
#ifdef OTHER
    other += otherOffset + (long)ITEM_Z * otherStride.z + (long)ITEM_Y * otherStride.y;
    FOR_EACH_X(x, size.x) {
        out[x] = map(in[x], other[x * otherStride.x], first, second, &clipped);
    }
#elif defined(STRIDED)
    FOR_EACH_X(x, size.x) {
        out[x] = map(in[x * step.x], 0, first, second, &clipped);
    }
#else
    FOR_EACH_X(x, size.x) {
        out[x] = map(in[x], 0, first, second, &clipped);
    }
#endif
    report_clipping(clipFlag, clipped);
}
