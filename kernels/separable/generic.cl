// One axis, any window. A work-item computes LANES neighbours in x, in loops that become vector code on a CPU.

#include "separable/fold.cl"

#define EACH_LANE for (int lane = 0; lane < LANES; ++lane)

// Folds `count` taps into `part`, which starts neutral. `table` starts at the first lane's first tap.
INLINE void fold_chunk(total_t* part, __global const in_t* in, int stride, int lanes,
                       __global const int* table, __global const float* weights, int count,
                       total_t outside) {
#if defined(ALONG_X) && LANES > 1
    total_t line[LANES + CHUNK - 1];
    const int needed = lanes + count - 1;
    if (is_straight(table, needed)) {
        in += table[0];
        for (int i = 0; i < needed; ++i) {
            line[i] = load(in[i]);
        }
    } else {
        for (int i = 0; i < needed; ++i) {
            line[i] = table[i] < 0 ? outside : load(in[table[i]]);
        }
    }
    for (int i = needed; i < LANES + count - 1; ++i) {
        line[i] = NEUTRAL;
    }
    for (int tap = 0; tap < count; ++tap) {
        UNROLL EACH_LANE {
            part[lane] = fold(part[lane], line[tap + lane], weights[tap]);
        }
    }
#else
    // The constant lies only at the ends of a window.
    if (lanes == LANES && table[0] >= 0 && table[count - 1] >= 0) {
        for (int tap = 0; tap < count; ++tap) {
            __global const in_t* row = in + (long)table[tap] * stride;
            UNROLL EACH_LANE {
                part[lane] = fold(part[lane], load(row[lane]), weights[tap]);
            }
        }
        return;
    }
    total_t slow[LANES];
    EACH_LANE {
        slow[lane] = NEUTRAL;
    }
    for (int tap = 0; tap < count; ++tap) {
        const int index = table[tap];
        __global const in_t* row = in + (long)max(index, 0) * stride;
        for (int lane = 0; lane < lanes; ++lane) {
            slow[lane] = fold(slow[lane], index < 0 ? outside : load(row[lane]), weights[tap]);
        }
    }
    UNROLL EACH_LANE {
        part[lane] = slow[lane];
    }
#endif
}

// `axis` is 1 for the axis that is filtered and 0 for the others, along which `in` starts at `corner`.
KERNEL fold_axis(int4 origin, __global const in_t* restrict in, int4 inSize, int4 corner,
                 __global out_t* restrict out, int4 size, int4 axis, __global const int* restrict table,
                 __global const float* restrict weights, int taps, ulong outsideBits, long divisor,
                 float reciprocal, __global int* clipFlag) {
    const int4 at = (int4)(ITEM_X * LANES, ITEM_Y, ITEM_Z, 0);
    if (at.x >= size.x || at.y >= size.y || at.z >= size.z) {
        return;
    }
    const int lanes = min(LANES, size.x - at.x);
    const int4 start = (corner + at) * (1 - axis);
    in += row_offset(inSize, start.z, start.y) + start.x;
    table += at.x * axis.x + at.y * axis.y + at.z * axis.z;
    const int stride = axis.x + (axis.y + axis.z * inSize.y) * inSize.x;

    // Summing in chunks keeps the rounding error of a long window small.
    total_t total[LANES];
    for (int first = 0; first < taps; first += CHUNK) {
        total_t part[LANES];
        UNROLL EACH_LANE {
            part[lane] = NEUTRAL;
        }
        fold_chunk(part, in, stride, lanes, table + first, weights + first, min(CHUNK, taps - first),
                   from_bits(outsideBits));
        UNROLL EACH_LANE {
            total[lane] = first == 0 ? part[lane] : merge(total[lane], part[lane]);
        }
    }

    out += row_offset(size, at.z, at.y) + at.x;
    int clipped = 0;
    for (int lane = 0; lane < lanes; ++lane) {
        out[lane] = finish(total[lane], (total_t)divisor, reciprocal, &clipped);
    }
    report_clipping(clipFlag, clipped);
}
