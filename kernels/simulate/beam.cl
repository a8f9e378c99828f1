// The beam propagation method. Fields leave out the carrier exp(ikz), which the host adds in double precision.

#include "types.cl"

// As GridNumbers in core/ops/simulate/propagator.cpp. Pairs are x, y.
typedef struct {
    float2 ratio;    // voxels from one grid point to the next
    float2 inverse;  // 1 over that, since a device's division may miss 1 / 1
    float2 margin;   // grid points before the first voxel
    float2 last;     // the grid point of the last voxel, counted from that of the first
    float2 dk;       // the step of the spectrum
    float2 damping;  // of one step, at the outer edge of the margin
    float2 scale;    // the complex change of refractive index for an input of 1
} Grid;

#define FOR_EACH_POINT(size)                        \
    if (ITEM_Y >= size.y || ITEM_Z >= 1) {          \
        return;                                     \
    }                                               \
    const int y = ITEM_Y;                           \
    const long row = row_offset(size, 0, y);        \
    FOR_EACH_X(x, size.x)

INLINE float2 times(float2 a, float2 b) {
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

INLINE float2 polar(float magnitude, float phase) {
    return magnitude * (float2)(cos(phase), sin(phase));
}

INLINE float2 between(float2 a, float2 b, float weight) {
    return a * (1 - weight) + b * weight;
}

INLINE float2 along_row(__global const in_t* row, int x, float weight) {
    const float2 left = in_to_complex(row[x]);
    return weight == 0 ? left : between(left, in_to_complex(row[x + 1]), weight);
}

// Bilinear, with edges that repeat.
INLINE float2 in_plane(__global const in_t* in, int4 size, int z, float2 place) {
    place = clamp(place, (float2)0, convert_float2(size.xy - 1));
    const int2 low = convert_int2(place);
    const float2 weight = place - convert_float2(low);
    __global const in_t* row = in + row_offset(size, z, low.y);
    const float2 upper = along_row(row, low.x, weight.x);
    return weight.y == 0 ? upper : between(upper, along_row(row + size.x, low.x, weight.x), weight.y);
}

// At `fraction` of the way from plane z - 1 to plane z.
INLINE float2 index_change(__global const in_t* in, int4 size, int z, float fraction, __global const Grid* grid,
                           int x, int y) {
    const float2 place = ((float2)(x, y) - grid->margin) * grid->ratio;
    const float2 value = in_plane(in, size, z, place);
    return times(fraction == 1 ? value : between(in_plane(in, size, z - 1, place), value, fraction), grid->scale);
}

// From 0 inside the stack to 1 at the outer edge of the margin.
INLINE float2 depth_in_margin(__global const Grid* grid, int x, int y) {
    const float2 place = (float2)(x, y) - grid->margin;
    return fmax(fmax(-place, place - grid->last), 0.0f) / fmax(grid->margin, 1.0f);
}

INLINE float kappa_squared(__global const Grid* grid, int4 size, int x, int y) {
    const float2 kappa = (float2)(min(x, size.x - x), min(y, size.y - y)) * grid->dk;
    return kappa.x * kappa.x + kappa.y * kappa.y;
}

KERNEL take_field(int4 origin, __global const in_t* restrict in, int4 inSize, __global const Grid* restrict grid,
                  __global float2* restrict field, int4 size) {
    FOR_EACH_POINT(size) {
        const float2 depth = depth_in_margin(grid, x, y);
        const float2 place = ((float2)(x, y) - grid->margin) * grid->ratio;
        field[row + x] = depth.x + depth.y > 0 ? (float2)0 : in_plane(in, inSize, 0, place);
    }
}

// `carrierPhase` is k times the distance, reduced by the host.
KERNEL make_transfer(int4 origin, __global const Grid* restrict grid, float k, float distance, float carrierPhase,
                     int fresnel, __global float2* restrict transfer, int4 size) {
    FOR_EACH_POINT(size) {
        const float kappa2 = kappa_squared(grid, size, x, y);
        const float axial = sqrt(fabs(k * k - kappa2));
        // Backwards, an evanescent wave would grow without bound.
        transfer[row + x] = fresnel           ? polar(1, -distance * kappa2 / (2 * k))
                            : kappa2 <= k * k ? polar(1, -distance * kappa2 / (k + axial))
                                              : polar(distance < 0 ? 0 : exp(-distance * axial), -carrierPhase);
    }
}

KERNEL diffract(int4 origin, __global const float2* restrict transfer, __global float2* restrict spectrum, int4 size) {
    FOR_EACH_POINT(size) {
        spectrum[row + x] = times(spectrum[row + x], transfer[row + x]);
    }
}

KERNEL refract(int4 origin, __global const in_t* restrict in, int4 inSize, int z, float fraction,
               __global const Grid* restrict grid, float phasePerIndex, __global float2* restrict field, int4 size) {
#if VECTORS
    // A CPU takes 16 sines as quickly as one, so it first collects their arguments.
    if (ITEM_Y >= size.y || ITEM_Z >= 1) {
        return;
    }
    const int y = ITEM_Y;
    const bool isOnVoxels = fraction == 1 && all(grid->ratio == 1) && all(grid->margin == 0);
    const float2 scale = grid->scale;
    field += row_offset(size, 0, y);
    for (int left = ITEM_X * ROW_RUN, end = min(left + ROW_RUN, size.x); left < end; left += 16) {
        const int count = min(16, end - left);
        float phases[16];
        float losses[16];
        if (isOnVoxels && count == 16) {
            __global const in_t* voxels = in + row_offset(inSize, z, y) + left;
            UNROLL for (int i = 0; i < 16; ++i) {
                const float2 value = in_to_complex(voxels[i]);
                phases[i] = phasePerIndex * (value.x * scale.x - value.y * scale.y);
                losses[i] = phasePerIndex * (value.x * scale.y + value.y * scale.x);
            }
        } else {
            for (int i = 0; i < 16; ++i) {
                const int x = left + min(i, count - 1);
                const float2 phase = phasePerIndex * index_change(in, inSize, z, fraction, grid, x, y);
                const float2 depth = depth_in_margin(grid, x, y);
                const float2 damping = grid->damping * depth * depth * depth;
                phases[i] = phase.x;
                losses[i] = phase.y + damping.x + damping.y;
            }
        }
        const float16 magnitudes = exp(-vload16(0, losses));
        float real[16];
        float imaginary[16];
        vstore16(magnitudes * cos(vload16(0, phases)), 0, real);
        vstore16(magnitudes * sin(vload16(0, phases)), 0, imaginary);
        for (int i = 0; i < count; ++i) {
            field[left + i] = times(field[left + i], (float2)(real[i], imaginary[i]));
        }
    }
#else
    FOR_EACH_POINT(size) {
        const float2 phase = phasePerIndex * index_change(in, inSize, z, fraction, grid, x, y);
        const float2 depth = depth_in_margin(grid, x, y);
        const float2 damping = grid->damping * depth * depth * depth;
        field[row + x] = times(field[row + x], polar(exp(-phase.y - damping.x - damping.y), phase.x));
    }
#endif
}

// For each column, the weighted sum of the change of index, and that of the weights: |field|^2, or else 1.
KERNEL sum_index(int4 origin, __global const in_t* restrict in, int4 inSize, int z, float fraction,
                 __global const Grid* restrict grid, int weighted, __global const float2* restrict field, int4 size,
                 __global float2* restrict sums) {
    if (ITEM_X >= size.x || ITEM_Y >= 1 || ITEM_Z >= 1) {
        return;
    }
    float2 sum = 0;
    for (int y = 0; y < size.y; ++y) {
        const float2 value = field[row_offset(size, 0, y) + ITEM_X];
        const float2 depth = depth_in_margin(grid, ITEM_X, y);
        const float weight = depth.x + depth.y > 0 ? 0 : weighted ? value.x * value.x + value.y * value.y : 1;
        sum += weight * (float2)(index_change(in, inSize, z, fraction, grid, ITEM_X, y).x, 1);
    }
    sums[ITEM_X] = sum;
}

KERNEL take_scattered(int4 origin, __global const float2* restrict field, __global float2* restrict scattered,
                      int4 size) {
    FOR_EACH_POINT(size) {
        scattered[row + x] = field[row + x] - (float2)(1, 0);
    }
}

// For each column, the power weighted by the cosine of its direction, and by the square of that.
KERNEL sum_scattered(int4 origin, __global const Grid* restrict grid, float k, __global const float2* restrict spectrum,
                     int4 size, __global float2* restrict sums) {
    if (ITEM_X >= size.x || ITEM_Y >= 1 || ITEM_Z >= 1) {
        return;
    }
    float2 sum = 0;
    for (int y = 0; y < size.y; ++y) {
        const float2 value = spectrum[row_offset(size, 0, y) + ITEM_X];
        const float cosine = sqrt(fmax(1 - kappa_squared(grid, size, ITEM_X, y) / (k * k), 0.0f));
        sum += (value.x * value.x + value.y * value.y) * cosine * (float2)(1, cosine);
    }
    sums[ITEM_X] = sum;
}

#if IN_COMPLEX
// Plane z of `out`, whose first voxel lies at `corner` of the stack: the field, or its intensity.
KERNEL give_plane(int4 origin, __global const in_t* restrict field, int4 fieldSize, __global const Grid* restrict grid,
                  float carrierPhase, int4 corner, int intensity, __global float* restrict out, int4 size, int z) {
    const float2 carrier = polar(1, carrierPhase);
    FOR_EACH_POINT(size) {
        const float2 place = (float2)(corner.x + x, corner.y + y) * grid->inverse + grid->margin;
        const float2 value = in_plane(field, fieldSize, 0, place);
        const long index = row_offset(size, z, 0) + row + x;
        if (intensity) {
            out[index] = value.x * value.x + value.y * value.y;
        } else {
            vstore2(times(value, carrier), index, out);
        }
    }
}
#endif
