// Follows one ray a work-item through a slab of planes, and keeps the brightest sample and the light left.

#include "types.cl"

// A neighbour of no weight has no say, even if it is NaN or infinite.
INLINE float blend(float a, float b, float weight) {
    return weight == 0 ? a : a * (1 - weight) + b * weight;
}

INLINE float sample_plane(__global const in_t* plane, int width, int4 low, int4 high, float4 weight) {
    __global const in_t* upper = plane + (long)low.y * width;
    __global const in_t* lower = plane + (long)high.y * width;
    return blend(blend(in_to_float(upper[low.x]), in_to_float(upper[high.x]), weight.x),
                 blend(in_to_float(lower[low.x]), in_to_float(lower[high.x]), weight.x), weight.y);
}

// The steps for which `start + i * stride` lies between two bounds.
INLINE float2 steps_between(float start, float stride, float low, float high) {
    if (stride == 0) {
        return start >= low && start <= high ? (float2)(-INFINITY, INFINITY) : (float2)(INFINITY, -INFINITY);
    }
    const float a = (low - start) / stride;
    const float b = (high - start) / stride;
    return (float2)(fmin(a, b), fmax(a, b));
}

INLINE float2 overlap(float2 a, float2 b) {
    return (float2)(fmax(a.x, b.x), fmin(a.y, b.y));
}

// `view` has a point on the middle ray, its change with the column and with the row, the same three for the
// direction, and the voxel's size. The slab owns the samples that lie from its first plane to before
// `endPlane`. With `sense`, only rays that go that way along z are followed.
KERNEL cast_rays(int4 origin, __global const in_t* restrict in, int4 size, int firstPlane, int endPlane,
                 __global const float4* restrict view, int sense, int nearest, float darkest, float scale,
                 float opacity, __global float2* restrict rays, int4 picture) {
    if (ITEM_X >= picture.x || ITEM_Y >= picture.y) {
        return;
    }
    const float column = ITEM_X - 0.5f * (picture.x - 1);
    const float row = ITEM_Y - 0.5f * (picture.y - 1);
    const float4 direction = view[3] + column * view[4] + row * view[5];
    if (sense != 0 && (direction.z < 0) != (sense < 0)) {
        return;
    }

    // Half a voxel a step along the steepest axis, counted from its index 0, so that samples meet its planes.
    const float4 slope = fabs(direction);
    const float steepest = fmax(slope.x, fmax(slope.y, slope.z));
    const int4 leads = slope.z == steepest ? (int4)(0, 0, -1, 0) : slope.y == steepest ? (int4)(0, -1, 0, 0) : (int4)(-1, 0, 0, 0);
    const float4 stride = select(direction * (0.5f / steepest), copysign((float4)0.5f, direction), leads);
    const float4 point = view[0] + column * view[1] + row * view[2];
    const float4 ahead = select((float4)0, point * stride * 4, leads);
    const float4 start = point - (ahead.x + ahead.y + ahead.z) * stride;

    const float4 last = convert_float4(size - 1);
    float2 steps = overlap(steps_between(start.x, stride.x, -0.5f, last.x + 0.5f),
                           steps_between(start.y, stride.y, -0.5f, last.y + 0.5f));
    steps = overlap(steps, steps_between(start.z, stride.z, -0.5f, last.z + 0.5f));
    steps = overlap(steps, steps_between(start.z, stride.z, firstPlane - 1, endPlane + 1));
    if (!(steps.x <= steps.y)) {
        return;
    }

    const float stepLength = length(stride * view[6]);
    __global float2* ray = rays + row_offset(picture, 0, ITEM_Y) + ITEM_X;
    float brightest = ray->x;
    float light = ray->y;
    for (int i = (int)ceil(steps.x), end = (int)floor(steps.y); i <= end; ++i) {
        float4 place = clamp(start + i * stride, (float4)0, last);
        place = nearest ? floor(place + 0.5f) : place;
        const int4 low = convert_int4(place);
        if (low.z < firstPlane || low.z >= endPlane) {
            continue;
        }
        const int4 high = min(low + 1, size - 1);
        const float4 weight = place - convert_float4(low);
        const float voxel =
            blend(sample_plane(in + row_offset(size, low.z - firstPlane, 0), size.x, low, high, weight),
                  sample_plane(in + row_offset(size, high.z - firstPlane, 0), size.x, low, high, weight), weight.z);
        const float value = (voxel - darkest) * scale;
        brightest = fmax(brightest, light * value);
        if (opacity > 0 && value > 0) {
            light *= pow(1 - opacity * fmin(value, 1.0f), stepLength);
        }
    }
    *ray = (float2)(brightest, light);
}
