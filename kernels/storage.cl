// Reads IN voxels from a buffer or, if the host defines IMAGE, from an image. Both give the same bits: no
// sampler interpolates, and indices must lie inside. Include types.cl first.

#ifdef IMAGE

#define STORED __read_only image3d_t
#define STORED_ARGUMENT STORED
typedef int plane_t;

__constant sampler_t exact_sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

INLINE plane_t plane_of(STORED in, int4 size, int z) {
    return z;
}

// IMAGE is the function that reads the format.
INLINE in_t read_voxel(STORED in, int4 size, plane_t plane, int y, int x) {
    const int4 at = (int4)(x, y, plane, 0);
#ifdef IMAGE_HALVES
    return as_ulong(IMAGE(in, exact_sampler, at).xy);
#else
    return (in_t)IMAGE(in, exact_sampler, at).x;
#endif
}

#else

#define STORED __global const in_t*
#define STORED_ARGUMENT STORED restrict
typedef STORED plane_t;

INLINE plane_t plane_of(STORED in, int4 size, int z) {
    return in + row_offset(size, z, 0);
}

INLINE in_t read_voxel(STORED in, int4 size, plane_t plane, int y, int x) {
    return plane[y * size.x + x];
}

#endif
