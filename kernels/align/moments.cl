// Sums of products of two stacks and their slopes, from which the host works out how one lies on the other.
// NaN marks what is missing. The order of the sums is that of Moment in core/ops/align/moments.h.

#define MOMENTS 16
#define SIGNALS 8

// A slope counts only where both stacks have it.
INLINE float2 slopes_at(__global const float* fixed, __global const float* moving, long at,
                        long stride, int index, int length) {
    const long reach = index > 0 && index < length - 1 ? stride : 0;
    const float own = 0.5f * (fixed[at + reach] - fixed[at - reach]);
    const float other = 0.5f * (moving[at + reach] - moving[at - reach]);
    return isnan(own + other) ? (float2)(0.0f, 0.0f) : (float2)(own, other);
}

// `s` holds the two values, the fixed stack's slopes along z, y and x, and the moving one's.
INLINE void add_products(float* sums, const float* s, float weight) {
    sums[1] += weight * s[0] * s[0];
    sums[2] += weight * s[1] * s[1];
    sums[3] += weight * s[0] * s[1];
    UNROLL for (int axis = 0; axis < 3; ++axis) {
        const int next = (axis + 1) % 3;
        sums[4 + axis] += weight * s[2 + axis] * s[0];
        sums[7 + axis] += weight * s[2 + axis] * s[1];
        sums[10 + axis] += weight * s[2 + axis] * s[5 + axis];
        sums[13 + axis] += weight * 0.5f * (s[2 + axis] * s[5 + next] + s[2 + next] * s[5 + axis]);
    }
}

// A work-item takes one x of one block. `out` has MOMENTS stacks of `items`.
KERNEL block_moments(int4 origin, __global const float* restrict fixed, __global const float* restrict moving,
                     int4 size, int4 block, int centresColumns, __global float* restrict out, int4 items) {
    const int x = ITEM_X;
    if (x >= items.x || ITEM_Y >= items.y || ITEM_Z >= items.z) {
        return;
    }
    float sums[MOMENTS];
    UNROLL for (int k = 0; k < MOMENTS; ++k) {
        sums[k] = 0;
    }
    const int yEnd = x < size.x ? min((ITEM_Y + 1) * block.y, size.y) : 0;
    const int zEnd = min((ITEM_Z + 1) * block.z, size.z);
    for (int y = ITEM_Y * block.y; y < yEnd; ++y) {
        float column[SIGNALS];
        UNROLL for (int k = 0; k < SIGNALS; ++k) {
            column[k] = 0;
        }
        float count = 0;
        for (int z = ITEM_Z * block.z; z < zEnd; ++z) {
            const long at = row_offset(size, z, y) + x;
            if (isnan(fixed[at] + moving[at])) {
                continue;
            }
            const float2 dz = slopes_at(fixed, moving, at, (long)size.y * size.x, z, size.z);
            const float2 dy = slopes_at(fixed, moving, at, size.x, y, size.y);
            const float2 dx = slopes_at(fixed, moving, at, 1, x, size.x);
            const float signals[SIGNALS] = {fixed[at], moving[at], dz.x, dy.x, dx.x, dz.y, dy.y, dx.y};
            add_products(sums, signals, 1);
            UNROLL for (int k = 0; k < SIGNALS; ++k) {
                column[k] += signals[k];
            }
            count += 1;
        }
        sums[0] += count;
        if (centresColumns && count > 0) {
            add_products(sums, column, -1 / count);
        }
    }
    UNROLL for (int k = 0; k < MOMENTS; ++k) {
        out[row_offset(items, k * items.z + ITEM_Z, ITEM_Y) + x] = sums[k];
    }
}
