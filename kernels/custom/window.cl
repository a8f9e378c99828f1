// What a user's function sees. It precedes the user's source.

typedef struct {
    __global const float* centre;
    int4 size;
    int4 halo;
    int z, y, x;
} Window;

// The voxel at this offset from the centre, or NaN beyond the halo, where nothing is promised.
INLINE float at(Window window, int dz, int dy, int dx) {
    const bool isInside = abs(dz) <= window.halo.z && abs(dy) <= window.halo.y && abs(dx) <= window.halo.x;
    return isInside ? window.centre[row_offset(window.size, dz, dy) + dx] : NAN;
}
