// Lists, in any order, the voxels above a threshold that none within `radius` exceeds. Of equals, the first in
// raster order counts.

// As in core/ops/spots/peaks.cpp.
typedef struct {
    int index[3];  // z, y, x
    float value;
    float before[3];  // NaN at the edge
    float after[3];
} Peak;

#define AT(z, y, x) in[row_offset(inSize, z, y) + (x)]

// `count` goes on counting when `peaks` is full.
KERNEL list_peaks(int4 origin, __global const float* restrict in, int4 inSize, int4 corner, int4 size, int4 radius,
                  float threshold, __global int* count, int capacity, __global Peak* restrict peaks) {
    if (ITEM_X >= size.x || ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const int x = corner.x + ITEM_X;
    const int y = corner.y + ITEM_Y;
    const int z = corner.z + ITEM_Z;
    const float value = AT(z, y, x);
    if (!(value > threshold)) {
        return;
    }
    bool isEarlier = true;
    for (int k = max(z - radius.z, 0); k <= min(z + radius.z, inSize.z - 1); ++k) {
        for (int j = max(y - radius.y, 0); j <= min(y + radius.y, inSize.y - 1); ++j) {
            for (int i = max(x - radius.x, 0); i <= min(x + radius.x, inSize.x - 1); ++i) {
                isEarlier = isEarlier && (k != z || j != y || i != x);
                if (isEarlier ? AT(k, j, i) >= value : AT(k, j, i) > value) {
                    return;
                }
            }
        }
    }
    const int slot = atomic_inc(count);
    if (slot < capacity) {
        __global Peak* peak = peaks + slot;
        peak->index[0] = z;
        peak->index[1] = y;
        peak->index[2] = x;
        peak->value = value;
        peak->before[0] = z > 0 ? AT(z - 1, y, x) : NAN;
        peak->before[1] = y > 0 ? AT(z, y - 1, x) : NAN;
        peak->before[2] = x > 0 ? AT(z, y, x - 1) : NAN;
        peak->after[0] = z + 1 < inSize.z ? AT(z + 1, y, x) : NAN;
        peak->after[1] = y + 1 < inSize.y ? AT(z, y + 1, x) : NAN;
        peak->after[2] = x + 1 < inSize.x ? AT(z, y, x + 1) : NAN;
    }
}
