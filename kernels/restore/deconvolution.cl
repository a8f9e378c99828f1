// What comes between the transforms of a deconvolution. All arrays but the input of load_field have one layout:
// `size` floats, of which the first `width` of a row are used. A NaN in `observed` is a place without a voxel.

#include "types.cl"

// Where less than this of a voxel's light reaches the stack, rounding would outweigh the evidence.
#define LEAST_SEEN 1e-5f

#define BEGIN_ROW                               \
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) { \
        return;                                 \
    }                                           \
    const long row = row_offset(size, ITEM_Z, ITEM_Y)

// The transform before went forwards and the next will too, so going backwards finds both ends in the cache.
#define BEGIN_ROW_FROM_THE_END                  \
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) { \
        return;                                 \
    }                                           \
    const long row = row_offset(size, size.z - 1 - ITEM_Z, size.y - 1 - ITEM_Y)

// The tables say which voxel each float reads, or -1 for `outside`.
KERNEL load_field(int4 origin, __global const in_t* restrict in, int4 inSize, __global const int* planes,
                  __global const int* rows, __global const int* columns, float outside, float background,
                  float lowest, __global float* restrict out, int4 size) {
    BEGIN_ROW;
    const int z = planes[ITEM_Z];
    const int y = rows[ITEM_Y];
    in += row_offset(inSize, max(z, 0), max(y, 0));
    FOR_EACH_X(x, size.x) {
        const int column = columns[x];
        const float value = in_to_float(in[max(column, 0)]);
        const float kept = is_finite_float32(value) ? fmax(value - background, lowest) : NAN;
        out[row + x] = (z | y | column) < 0 ? outside : kept;
    }
}

// Over the observed places: the sums of a * b and of b * b, or without `a` the sum of the voxels and their count.
KERNEL sum_observed(int4 origin, __global const float* observed, __global const float* a, __global const float* b,
                    long count, int reducers, __global float2* restrict parts) {
    if (ITEM_X >= reducers) {
        return;
    }
    // A CPU likes its share in one piece, and a GPU interleaved.
    const long share = (count + reducers - 1) / reducers;
    const long end = VECTORS ? min((ITEM_X + 1) * share, count) : count;
    float2 sums = 0;
    // Without a branch on what was read, several reads are under way at once.
    _Pragma("unroll 8") for (long i = VECTORS ? ITEM_X * share : ITEM_X; i < end; i += VECTORS ? 1 : reducers) {
        const float value = observed[i];
        const float2 terms = a ? (float2)(a[i], b[i]) * b[i] : (float2)(value, 1.0f);
        sums += is_nan_float32(value) ? (float2)0 : terms;
    }
    parts[ITEM_X] = sums;
}

INLINE float2 times(float2 a, float2 b) {
    return (float2)(fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x));
}

// A `sign` of -1 gives the adjoint. Here and in the next kernel, `size` counts complex numbers.
KERNEL blur_spectrum(int4 origin, __global float2* restrict spectrum, __global const float2* restrict transfer,
                     float sign, int4 size) {
    BEGIN_ROW;
    FOR_EACH_X(x, size.x) {
        spectrum[row + x] = times(spectrum[row + x], transfer[row + x] * (float2)(1.0f, sign));
    }
}

// The three tables add up to w: the regulariser of a Wiener filter, or the squared frequency in units of a
// Butterworth filter's cut-off.
KERNEL unblur_spectrum(int4 origin, __global float2* restrict spectrum, __global const float2* restrict transfer,
                       __global const float* planes, __global const float* rows, __global const float* columns,
                       float weight, float exponent, float relief, float leastPower, int butterworth, int4 size) {
    BEGIN_ROW;
    const float ofRow = planes[ITEM_Z] + rows[ITEM_Y];
    FOR_EACH_X(x, size.x) {
        const float2 h = transfer[row + x];
        const float w = ofRow + columns[x];
        const float w4 = (w * w) * (w * w);
        const float power = h.x * h.x + h.y * h.y;
        const float held = weight * (exponent == 2 ? w * w : powr(w, exponent)) - relief + leastPower * (1 - power);
        const float gain = butterworth ? (1 + weight) * rsqrt(1 + w4 * w4) / (power + weight) : 1 / (power + held);
        spectrum[row + x] = times(spectrum[row + x], (float2)(h.x, -h.y) * gain);
    }
}

// Turns the blurred estimate into observed / (blurred + pedestal) - 1.
// Here and below, a `start` above 0 is the value of a
// flat estimate that is not stored.
KERNEL compare(int4 origin, __global float* restrict work, __global const float* restrict observed, float start, float pedestal, float least, int4 size, int width) {
    BEGIN_ROW_FROM_THE_END;
    FOR_EACH_X(x, width) {
        const float value = observed[row + x];
        const float blurred = fmax((start > 0 ? start : work[row + x]) + pedestal, least);
        work[row + x] = is_nan_float32(value) ? 0.0f : value / blurred - 1;
    }
}

// Applies the back-projected comparison, and leaves the new estimate in `work` too, for the next transform.
// `lift` is added there. `seen`, `divisors` and `change` may be null.
KERNEL correct(int4 origin, __global float* restrict work, __global float* restrict estimate,
               __global const float* restrict seen, __global const float* restrict divisors,
               __global float* restrict change, float start, float stride, float lift, float leastFactor, float perUnit, int4 size,
               int width) {
    BEGIN_ROW_FROM_THE_END;
    FOR_EACH_X(x, width) {
        const float before = start > 0 ? start : estimate[row + x];
        const float excess = seen ? work[row + x] / fmax(seen[row + x], LEAST_SEEN) : work[row + x];
        float after = before * fmax(1 + stride * excess, leastFactor);
        if (divisors) {
            after /= divisors[row + x];
        }
        if (change) {
            change[row + x] = (after - before) * perUnit;
        }
        estimate[row + x] = after;
        work[row + x] = after + lift;
    }
}

// Goes on along the last step. `earlier` is not read if `share` is 0.
KERNEL extrapolate(int4 origin, __global float* restrict work, __global float* restrict estimate,
                   __global float* restrict earlier, float share, int4 size, int width) {
    BEGIN_ROW;
    FOR_EACH_X(x, width) {
        const float value = estimate[row + x];
        const float ahead = share > 0 ? fmax(value + share * (value - earlier[row + x]), 0.0f) : value;
        earlier[row + x] = value;
        estimate[row + x] = ahead;
        work[row + x] = ahead;
    }
}

INLINE int ahead_of(int index, int step, int length) {
    return index + step < length ? index + step : index + step - length;
}

INLINE int behind(int index, int step, int length) {
    return index >= step ? index - step : index - step + length;
}

// The direction of the forward differences as x, y and z. It fades where they are below 1 after `scale`.
INLINE float4 slope_direction(__global const float* u, int4 size, int width, int step, float4 scale, int z, int y,
                              int x) {
    const float here = u[row_offset(size, z, y) + x];
    const float4 next = (float4)(u[row_offset(size, z, y) + ahead_of(x, step, width)],
                                 u[row_offset(size, z, ahead_of(y, 1, size.y)) + x],
                                 u[row_offset(size, ahead_of(z, 1, size.z), y) + x], here);
    const float4 slope = (next - here) * scale;
    return slope * rsqrt(slope.x * slope.x + slope.y * slope.y + slope.z * slope.z + 1);
}

// 1 - weight * div(grad u / |grad u|). Neighbours along x are `step` floats apart, and the array repeats.
KERNEL variation_divisors(int4 origin, __global const float* restrict u, __global float* restrict divisors,
                          float weight, float perUnit, float alongZ, float alongY, float alongX, int step,
                          int4 size, int width) {
    BEGIN_ROW;
    const int z = ITEM_Z;
    const int y = ITEM_Y;
    const float4 scale = (float4)(alongX, alongY, alongZ, 0.0f) * perUnit;
    FOR_EACH_X(x, width) {
        const float4 own = slope_direction(u, size, width, step, scale, z, y, x);
        const float left = slope_direction(u, size, width, step, scale, z, y, behind(x, step, width)).x;
        const float above = slope_direction(u, size, width, step, scale, z, behind(y, 1, size.y), x).y;
        const float before = slope_direction(u, size, width, step, scale, behind(z, 1, size.z), y, x).z;
        divisors[row + x] =
            1 - weight * (alongX * (own.x - left) + alongY * (own.y - above) + alongZ * (own.z - before));
    }
}
