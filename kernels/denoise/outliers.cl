#include "types.cl"

// Replaces a voxel by the median if it is too far from that both for the noise and for the rank `high` or `low`
// of its window. Either may be null.
KERNEL judge_outliers(int4 origin, __global const in_t* voxels, __global const in_t* medians, __global const in_t* high,
                      __global const in_t* low, int4 size, float dark, float darkVariance, float gain,
                      __global in_t* restrict out) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const long row = row_offset(size, ITEM_Z, ITEM_Y);
    FOR_EACH_X(x, size.x) {
        const long i = row + x;
        const float median = in_to_float(medians[i]);
        const float away = in_to_float(voxels[i]) - median;
        const float noise = 6 * sqrt(darkVariance + gain * fmax(median - dark, 0.0f));
        // Few photons scatter farther up than a normal distribution does.
        const bool isHot = high && away > fmax(noise + 6 * gain, 4 * (in_to_float(high[i]) - median));
        const bool isDead = low && -away > fmax(noise, 4 * (median - in_to_float(low[i])));
        out[i] = isHot || isDead ? medians[i] : voxels[i];
    }
}
