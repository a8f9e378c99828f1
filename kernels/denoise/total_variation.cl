// Chambolle's algorithm. `pz`, `py` and `px` are the dual field, and `along` weighs each axis.

#define FIELD(kind) \
    __global kind* restrict pz, __global kind* restrict py, __global kind* restrict px, int4 size, float alongZ, float alongY, float alongX

// Nothing flows to or from a voxel that is not finite, as if it lay beyond the edge.
INLINE float slope(float ahead, float here) {
    const float step = ahead - here;
    return fabs(step) <= FLT_MAX ? step : 0;
}

// The image at offset `i`, which has these indices.
#define IMAGE(i, atZ, atY, atX)                                       \
    (noisy[i] + (alongZ * (((atZ) > 0 ? pz[(i)-plane] : 0) - pz[i]) + \
                 alongY * (((atY) > 0 ? py[(i)-size.x] : 0) - py[i]) + alongX * (((atX) > 0 ? px[(i)-1] : 0) - px[i])))

#define SHRINK(gz, gy, gx) (1 / (1 + stepPerWeight * sqrt(gz * gz + gy * gy + gx * gx)))

#ifdef ROW_RUN
KERNEL update_image(int4 origin, __global const float* restrict noisy, __global float* restrict image, FIELD(float)) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const long row = row_offset(size, ITEM_Z, ITEM_Y);
    const long plane = row_offset(size, 1, 0);
    FOR_EACH_X(x, size.x) {
        image[row + x] = IMAGE(row + x, ITEM_Z, ITEM_Y, x);
    }
}

// On the first iteration the field is zero, whatever its arrays hold.
KERNEL update_field(int4 origin, __global const float* restrict image, FIELD(float), float step, float stepPerWeight,
                    int isFirst) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const long row = row_offset(size, ITEM_Z, ITEM_Y);
    const long toNextZ = ITEM_Z + 1 < size.z ? row_offset(size, 1, 0) : 0;
    const int toNextY = ITEM_Y + 1 < size.y ? size.x : 0;
    FOR_EACH_X(x, size.x) {
        const long i = row + x;
        const float gz = alongZ * slope(image[i + toNextZ], image[i]);
        const float gy = alongY * slope(image[i + toNextY], image[i]);
        const float gx = x + 1 < size.x ? alongX * slope(image[i + 1], image[i]) : 0;
        const float shrink = SHRINK(gz, gy, gx);
        pz[i] = ((isFirst ? 0 : pz[i]) - step * gz) * shrink;
        py[i] = ((isFirst ? 0 : py[i]) - step * gy) * shrink;
        px[i] = ((isFirst ? 0 : px[i]) - step * gx) * shrink;
    }
}
#else
// Both of those at once, with the same bits, for a GPU. The image is never stored: a work-item goes through
// PLANES planes of ROWS rows, and works it out for its own column and the next.
KERNEL iterate(int4 origin, __global const float* restrict noisy, FIELD(const float), float step, float stepPerWeight,
               __global float* restrict newZ, __global float* restrict newY, __global float* restrict newX) {
    const int x = ITEM_X;
    const int top = ITEM_Y * ROWS;
    const int first = ITEM_Z * PLANES;
    if (x >= size.x || top >= size.y || first >= size.z) {
        return;
    }
    const long plane = row_offset(size, 1, 0);
    const int right = x + 1 < size.x;
    long start = row_offset(size, first, top) + x;
    int rows[ROWS + 1];
    float here[ROWS + 1];
    UNROLL for (int j = 0; j <= ROWS; ++j) {
        rows[j] = min(j, size.y - 1 - top);
        here[j] = IMAGE(start + rows[j] * size.x, first, top + rows[j], x);
    }
    for (int z = first; z < min(first + PLANES, size.z); ++z, start += plane) {
        const int deeper = z + 1 < size.z;
        float ahead[ROWS + 1];
        UNROLL for (int j = 0; j <= ROWS; ++j) {
            ahead[j] = IMAGE(start + deeper * plane + rows[j] * size.x, z + deeper, top + rows[j], x);
        }
        UNROLL for (int j = 0; j < ROWS; ++j) {
            const long i = start + rows[j] * size.x;
            const float gz = alongZ * slope(ahead[j], here[j]);
            const float gy = alongY * slope(here[j + 1], here[j]);
            const float gx = alongX * slope(IMAGE(i + right, z, top + rows[j], x + right), here[j]);
            const float shrink = SHRINK(gz, gy, gx);
            if (rows[j] == j) {
                newZ[i] = (pz[i] - step * gz) * shrink;
                newY[i] = (py[i] - step * gy) * shrink;
                newX[i] = (px[i] - step * gx) * shrink;
            }
        }
        UNROLL for (int j = 0; j <= ROWS; ++j) {
            here[j] = ahead[j];
        }
    }
}
#endif
