// The exact Euclidean distance transform, an axis at a time, on squared distances. `weight` is the square of
// the step along the axis. A positive `unit` marks the last pass, which takes the root and scales by it.

#define FAR 0x7FFFFFFF

INLINE float finish(float squared, float unit) {
    return unit > 0 ? sqrt(squared) * unit : squared;
}

INLINE float cost(int steps, float weight) {
    return steps == FAR ? INFINITY : weight * ((float)steps * (float)steps);
}

// The voxels of a word of label/pack.cl that are 0.
INLINE uint zeros_of(__global const uint* row, int word, int width) {
    const int spare = 32 * (word + 1) - width;
    return ~row[word] & (spare > 0 ? ~0U >> spare : ~0U);
}

// For each word, the last 0 before it and the first after it, or -1.
KERNEL find_zeros(int4 origin, __global const uint* restrict bits, int width, int rows, __global int* restrict around) {
    if (ITEM_X >= rows) {
        return;
    }
    const int words = (width + 31) / 32;
    bits += (long)ITEM_X * words;
    around += 2 * (long)ITEM_X * words;
    for (int word = 0, last = -1; word < words; ++word) {
        around[2 * word] = last;
        const uint zeros = zeros_of(bits, word, width);
        last = zeros != 0 ? 32 * word + 31 - (int)clz(zeros) : last;
    }
    for (int word = words - 1, next = -1; word >= 0; --word) {
        around[2 * word + 1] = next;
        const uint zeros = zeros_of(bits, word, width);
        next = zeros != 0 ? 32 * word + 31 - (int)clz(zeros & -zeros) : next;
    }
}

#ifdef ROW_RUN
#include "label/set_bits.cl"

KERNEL along_rows(int4 origin, __global const uint* restrict bits, __global const int* restrict around, float weight,
                  float unit, __global float* restrict out, int4 size) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const long firstWord = ((long)ITEM_Z * size.y + ITEM_Y) * ((size.x + 31) / 32);
    bits += firstWord;
    around += 2 * firstWord;
    out += row_offset(size, ITEM_Z, ITEM_Y);
    FOR_EACH_SET_X(x, size.x, bits, out) {
        const uint zeros = zeros_of(bits, x / 32, size.x);
        const uint left = zeros << (31 - x % 32);
        const uint right = zeros >> (x % 32);
        const int last = around[x / 32 * 2];
        const int next = around[x / 32 * 2 + 1];
        const int toLeft = left != 0 ? (int)clz(left) : last >= 0 ? x - last : FAR;
        const int toRight = right != 0 ? 31 - (int)clz(right & -right) : next >= 0 ? next - x : FAR;
        out[x] = finish(cost(min(toLeft, toRight), weight), unit);
    }
}
#endif

#ifdef LANES
#define NEARBY 40
#if LANES == 1
typedef float lanes_t;
#define LOAD(place) (*(place))
#define STORE(value, place) (*(place) = (value))
#define ANY(condition) (condition)
#else
typedef float16 lanes_t;
#define LOAD(place) vload16(0, place)
#define STORE(value, place) vstore16(value, 0, place)
#define ANY(condition) any(condition)
#endif

// For a CPU. Most objects are small, so looking a few steps each way along y or z mostly settles a voxel. One that it does not
// settle becomes negative, for along_lines. That depends on its line alone, so no tiling changes its bits.
KERNEL look_nearby(int4 origin, __global const float* restrict in, int4 size, int isAlongZ, float weight, float unit,
                   __global float* restrict out, __global int* unsettled) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const int stride = isAlongZ ? size.x * size.y : size.x;
    const int before = isAlongZ ? ITEM_Z : ITEM_Y;
    const int after = (isAlongZ ? size.z : size.y) - 1 - before;
    const int steps = min(max(before, after), NEARBY);
    const float settled = steps == NEARBY ? cost(NEARBY + 1, weight) : INFINITY;
    in += row_offset(size, ITEM_Z, ITEM_Y);
    out += row_offset(size, ITEM_Z, ITEM_Y);
    bool isAnyLeft = false;
    for (int next = 0; next < size.x; next += LANES) {
        const int x = min(next, size.x - LANES);
        lanes_t best = LOAD(in + x);
        // Past an end it reads the last voxel again, at a higher cost.
        for (int step = 1; step <= steps && ANY(best > cost(step, weight)); ++step) {
            const lanes_t earlier = LOAD(in + x - (long)min(step, before) * stride);
            const lanes_t later = LOAD(in + x + (long)min(step, after) * stride);
            const lanes_t found = (earlier < later ? earlier : later) + cost(step, weight);
            best = found < best ? found : best;
        }
        if (ANY(best > 0)) {
            isAnyLeft |= ANY(best > settled);
            best = best > settled ? (lanes_t)-1.0f : unit > 0 ? sqrt(best) * unit : best;
        }
        STORE(best, out + x);
    }
    if (isAnyLeft) {
        *unsettled = 1;
    }
}
#endif

// Maurer's lower envelope of parabolas, a line for each work-item. `in` may be null, for all infinite. With
// `labels`, a voxel of another label counts as 0 too. Only the nearest can matter, and the parabolas of
// other labels are never below that one, so they need not be told apart. Without, on a CPU, it mends what look_nearby left.
KERNEL along_lines(int4 origin, __global const float* restrict in, __global const uint* restrict labels, int4 lines,
                   long strideX, long strideY, long stride, int length, float weight, float unit,
                   __global int* restrict sites, __global float* restrict out) {
    if (ITEM_X >= lines.x || ITEM_Y >= lines.y) {
        return;
    }
    const long first = ITEM_X * strideX + ITEM_Y * strideY;
#define AT(array, position) array[first + (position) * stride]

    // A stack of the parabolas that are lowest somewhere, with copies of its top two.
    int count = 0;
    int top = 0;
    int below = 0;
    float topValue = 0;
    float belowValue = 0;
#define POP()                           \
    top = below;                        \
    topValue = belowValue;              \
    if (--count >= 2) {                 \
        below = AT(sites, count - 2);   \
        belowValue = AT(in, below);     \
    }

    int foreign = -1;
    float previous = INFINITY;
    float value = in ? AT(in, 0) : INFINITY;
    for (int q = 0; q < length; ++q) {
        const float next = in && q + 1 < length ? AT(in, q + 1) : INFINITY;
        if (labels) {
            foreign = q > 0 && AT(labels, q) != AT(labels, q - 1) ? q - 1 : foreign;
            AT(out, q) = cost(foreign < 0 ? FAR : q - foreign, weight);
        }
        // A 0 between two others is nearest only to itself.
        if (value < INFINITY && (value > 0 || previous > 0 || next > 0)) {
            while (count >= 2) {
                const float a = (float)(top - below);
                const float b = (float)(q - top);
                if ((topValue - belowValue) * b - (value - topValue) * a < weight * a * b * (a + b)) {
                    break;
                }
                POP()
            }
            AT(sites, count++) = q;
            below = top;
            belowValue = topValue;
            top = q;
            topValue = value;
        }
        previous = value;
        value = next;
    }

    foreign = -1;
    for (int q = length - 1; q >= 0; --q) {
        while (count >= 2 && belowValue + cost(q - below, weight) <= topValue + cost(q - top, weight)) {
            POP()
        }
        float best = count > 0 ? fmin(topValue + cost(q - top, weight), AT(in, q)) : INFINITY;
        if (labels) {
            foreign = q + 1 < length && AT(labels, q) != AT(labels, q + 1) ? q + 1 : foreign;
            best = fmin(fmin(best, AT(out, q)), cost(foreign < 0 ? FAR : foreign - q, weight));
        }
        if (labels || !VECTORS || AT(out, q) < 0) {
            AT(out, q) = finish(best, unit);
        }
    }
}
