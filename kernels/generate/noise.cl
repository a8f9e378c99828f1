// Noise that depends on nothing but the seed, the frame and the voxel's indices: Philox 4x32-10 (Salmon et al. 2011).
// The host defines GAUSSIAN or POISSON. `means` is a float32 array of the result's size.

#include "types.cl"

INLINE uint4 philox(uint4 counter, uint2 key) {
    UNROLL for (int round = 0; round < 10; ++round) {
        counter = (uint4)(mul_hi(0xCD9E8D57U, counter.z) ^ counter.y ^ key.x, 0xCD9E8D57U * counter.z,
                          mul_hi(0xD2511F53U, counter.x) ^ counter.w ^ key.y, 0xD2511F53U * counter.x);
        key += (uint2)(0x9E3779B9U, 0xBB67AE85U);
    }
    return counter;
}

// Above 0 and below 1.
INLINE float uniform(uint bits) {
    return ((bits >> 9) + 0.5f) * 0x1p-23f;
}

#ifdef POISSON

INLINE float poisson_by_inversion(float mean, float chance) {
    float term = exp(-mean);
    float count = 0;
    // Rounding may leave a little of `chance` that no term takes.
    while (chance > term && term > 0x1p-30f) {
        chance -= term;
        count += 1;
        term *= mean / count;
    }
    return count;
}

// By Stirling's series, arranged so that nothing large cancels.
INLINE float log_poisson(float count, float mean) {
    if (count < 4) {
        return count * log(mean) - mean - log(count < 2 ? 1.0f : count == 2 ? 2.0f : 6.0f);
    }
    return count * log1p((mean - count) / count) + (count - mean) - log(2 * M_PI_F * count) / 2 - 1 / (12 * count);
}

// Hoermann's transformed rejection (1993), for a mean of 10 or more.
INLINE float poisson_by_rejection(float mean, uint4 counter, uint2 key) {
    const float b = 0.931f + 2.53f * sqrt(mean);
    const float a = -0.059f + 0.02483f * b;
    const float whole = floor(mean);
    for (; counter.w < 64; ++counter.w) {
        const uint4 bits = philox(counter, key);
        const float u = uniform(bits.x) - 0.5f;
        const float v = uniform(bits.y);
        const float margin = 0.5f - fabs(u);
        const float count = whole + floor((2 * a / margin + b) * u + (mean - whole) + 0.43f);
        if (margin >= 0.07f && v <= 0.9277f - 3.6224f / (b - 2)) {
            return count;
        }
        if (count >= 0 && (margin >= 0.013f || v <= margin) &&
            log(v * (1.1239f + 1.1328f / (b - 3.4f)) / (a / (margin * margin) + b)) <= log_poisson(count, mean)) {
            return count;
        }
    }
    return whole;
}

#endif

KERNEL draw_noise(int4 origin, __global const float* restrict means, __global out_t* restrict out, int4 size,
                  int4 corner, ulong seedAndFrame, float sigma, __global int* clipFlag) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const long row = row_offset(size, ITEM_Z, ITEM_Y);
    const uint2 key = (uint2)((uint)seedAndFrame, (uint)(seedAndFrame >> 32));
    int clipped = 0;
    FOR_EACH_X(x, size.x) {
        const uint4 counter = as_uint4(corner + (int4)(x, ITEM_Y, ITEM_Z, 0));
        const float mean = means[row + x];
#ifdef GAUSSIAN
        const uint4 bits = philox(counter, key);
        const float value = mean + sigma * sqrt(-2 * log(uniform(bits.x))) * cospi(2 * uniform(bits.y));
#else
        const float value = !isfinite(mean) ? mean
                            : mean < 10     ? poisson_by_inversion(max(mean, 0.0f), uniform(philox(counter, key).x))
                                            : poisson_by_rejection(mean, counter, key);
#endif
        out[row + x] = out_from_float(value, &clipped);
    }
    report_clipping(clipFlag, clipped);
}
