// The two halves of one iteration of Chambolle's algorithm. `pz`, `py` and `px` are the dual field.

#define FIELD __global float* restrict pz, __global float* restrict py, __global float* restrict px, int4 size

// Nothing flows to or from a voxel that is not finite, as if it lay beyond the edge.
INLINE float slope(float ahead, float here) {
    const float step = ahead - here;
    return fabs(step) <= FLT_MAX ? step : 0;
}

KERNEL update_image(int4 origin, __global const float* restrict noisy, __global float* restrict image, FIELD) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const long row = row_offset(size, ITEM_Z, ITEM_Y);
    const long plane = row_offset(size, 1, 0);
    FOR_EACH_X(x, size.x) {
        const long i = row + x;
        image[i] = noisy[i] + (((ITEM_Z > 0 ? pz[i - plane] : 0) - pz[i]) + ((ITEM_Y > 0 ? py[i - size.x] : 0) - py[i]) +
                               ((x > 0 ? px[i - 1] : 0) - px[i]));
    }
}

// On the first iteration the field is zero, whatever its arrays hold.
KERNEL update_field(int4 origin, __global const float* restrict image, FIELD, float step, float stepPerWeight,
                    int isFirst) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const long row = row_offset(size, ITEM_Z, ITEM_Y);
    const long toNextZ = ITEM_Z + 1 < size.z ? row_offset(size, 1, 0) : 0;
    const int toNextY = ITEM_Y + 1 < size.y ? size.x : 0;
    FOR_EACH_X(x, size.x) {
        const long i = row + x;
        const float gz = slope(image[i + toNextZ], image[i]);
        const float gy = slope(image[i + toNextY], image[i]);
        const float gx = x + 1 < size.x ? slope(image[i + 1], image[i]) : 0;
        const float shrink = 1 / (1 + stepPerWeight * sqrt(gz * gz + gy * gy + gx * gx));
        pz[i] = ((isFirst ? 0 : pz[i]) - step * gz) * shrink;
        py[i] = ((isFirst ? 0 : py[i]) - step * gy) * shrink;
        px[i] = ((isFirst ? 0 : px[i]) - step * gx) * shrink;
    }
}
