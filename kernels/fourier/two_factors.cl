// A GPU's transform of a length FIRST * SECOND by the defining sums, for factors that the libraries would pad,
// and for a convolution's last axis, where it saves two passes.
//
// A group takes LINES lines. It transforms along the first factor into local memory, and along the second out of
// it, so it may work in place. Terms n and -n share their cosines and sines, and so do frequencies k and -k.
//
// A work-item makes all frequencies of a small factor, whose roots of unity the compiler folds into the code.
// If SHARE is defined, SECOND is a larger prime, of which it makes SHARE pairs. Terms and frequencies are then taken
// in the order of `powers`, those of a primitive root (Rader): term a and frequency b meet at second_roots[a + b],
// so a few roots serve many products.

#define LENGTH (FIRST * SECOND)

#ifdef ALONG_X
#define LINE_OF(task, others) ((task) / (others))
#define OTHER_OF(task, others) ((task) % (others))
// Odd, so that neighbouring work-items write to different banks.
#define TERM_GAP (FIRST | 1)
#define IN_TILE(line, low) ((line) * SECOND * TERM_GAP + (low))
#define TILE (LINES * SECOND * TERM_GAP)
#else
#define LINE_OF(task, others) ((task) % LINES)
#define OTHER_OF(task, others) ((task) / LINES)
#define TERM_GAP (FIRST * LINES)
#define IN_TILE(line, low) ((low) * LINES + (line))
#define TILE (LINES * LENGTH)
#endif

typedef struct {
    __global const float2* voxels;
    __local const float2* tile;
    long gap;
    float sign;
} Terms;

// Of the terms times their cosines, and times their sines.
typedef struct {
    float2 even;
    float2 odd;
} Sums;

// The first factor is taken from the array, or on the way back from the tile.
enum { FIRST_IN_ARRAY, SECOND_IN_TILE, FIRST_IN_TILE };

// The inverse is the transform of the conjugate, conjugated.
INLINE float2 term(const Terms terms, const int way, int n) {
    return way == FIRST_IN_ARRAY ? terms.voxels[n * terms.gap] * (float2)(1.0f, terms.sign)
                                 : terms.tile[way == SECOND_IN_TILE ? n * TERM_GAP : IN_TILE(0, n)];
}

INLINE Sums mirrored_terms(const Terms terms, const int way, const int factor, int n) {
    const float2 own = term(terms, way, n);
    const float2 mirror = factor % 2 == 0 && 2 * n == factor ? (float2)0 : term(terms, way, factor - n);
    return (Sums){own + mirror, own - mirror};
}

// Member by member: rusticl 25 drops the writes to a struct literal in an unrolled loop, as if nothing read them.
INLINE void start_sums(Sums* sums, float2 first) {
    sums->even = first;
    sums->odd = 0;
}

INLINE void add_terms(Sums* sums, const Sums pair, float2 root) {
    sums->even = fma(pair.even, (float2)root.x, sums->even);
    sums->odd = fma(pair.odd, (float2)root.y, sums->odd);
}

INLINE float2 frequency(const Sums sums, const bool isMirror) {
    const float2 turned = (float2)(-sums.odd.y, sums.odd.x);
    return isMirror ? sums.even - turned : sums.even + turned;
}

INLINE void sum_small_factor(Sums* sums, const Terms terms, const int way, const int factor) {
    const float2 start = term(terms, way, 0);
    UNROLL for (int k = 0; k <= factor / 2; ++k) {
        start_sums(sums + k, start);
    }
    UNROLL for (int n = 1; n <= factor / 2; ++n) {
        const Sums pair = mirrored_terms(terms, way, factor, n);
        UNROLL for (int k = 0; k <= factor / 2; ++k) {
            add_terms(sums + k, pair, (way == SECOND_IN_TILE ? second_roots : first_roots)[n * k % factor]);
        }
    }
}

#define FREQUENCY_OF(sums, k, factor) frequency(sums[2 * (k) <= (factor) ? (k) : (factor) - (k)], 2 * (k) > (factor))

#ifdef SHARE

#define PAIRS (SECOND / 2)
#define PARTS ((PAIRS + SHARE - 1) / SHARE)

INLINE void add_batch(Sums* sums, float2* total, const Terms terms, int firstTerm, int firstPair, const int count) {
    float2 roots[SHARE + BATCH - 1];
    UNROLL for (int i = 0; i < SHARE + count - 1; ++i) {
        roots[i] = second_roots[firstTerm + firstPair + i];
    }
    UNROLL for (int a = 0; a < count; ++a) {
        const Sums pair = mirrored_terms(terms, SECOND_IN_TILE, SECOND, powers[firstTerm + a]);
        *total += pair.even;
        UNROLL for (int b = 0; b < SHARE; ++b) {
            add_terms(sums + b, pair, roots[a + b]);
        }
    }
}

INLINE void transform_second(const Terms terms, int part, __global float2* out, long gap, float2 scale) {
    float2 total = term(terms, SECOND_IN_TILE, 0);
    Sums sums[SHARE];
    UNROLL for (int b = 0; b < SHARE; ++b) {
        start_sums(sums + b, total);
    }
    _Pragma("unroll 1") for (int a = 0; a + BATCH <= PAIRS; a += BATCH) {
        add_batch(sums, &total, terms, a, part * SHARE, BATCH);
    }
    add_batch(sums, &total, terms, PAIRS / BATCH * BATCH, part * SHARE, PAIRS % BATCH);
    if (part == 0) {
        *out = total * scale;
    }
    UNROLL for (int b = 0; b < SHARE; ++b) {
        if (part * SHARE + b < PAIRS) {
            const int k = powers[part * SHARE + b];
            out[k * gap] = frequency(sums[b], false) * scale;
            out[(SECOND - k) * gap] = frequency(sums[b], true) * scale;
        }
    }
}

#else

#define PARTS 1

INLINE void transform_second(const Terms terms, int part, __global float2* out, long gap, float2 scale) {
    Sums sums[SECOND / 2 + 1];
    sum_small_factor(sums, terms, SECOND_IN_TILE, SECOND);
    UNROLL for (int k = 0; k < SECOND; ++k) {
        out[k * gap] = FREQUENCY_OF(sums, k, SECOND) * scale;
    }
}

#endif

INLINE float2 times(float2 a, float2 b) {
    return (float2)(fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x));
}

// The lines of a group. Its last may lie beyond the array, and then repeat `last` without being written.
typedef struct {
    long offset;
    long lineGap;
    long gap;
    int last;
} Lines;

// A sheet is `count` neighbouring lines, and ITEM_Y counts the sheets. The gaps are in complex numbers.
INLINE Lines lines_of_group(int4 origin, int count, long sheetGap, long gap) {
    const int first = (origin.x / GROUP_X + (int)get_group_id(0)) * LINES;
#ifdef ALONG_X
    return (Lines){ITEM_Y * sheetGap + (long)first * LENGTH, LENGTH, 1, min(count - first, LINES) - 1};
#else
    return (Lines){ITEM_Y * sheetGap + first, 1, gap, min(count - first, LINES) - 1};
#endif
}

INLINE void transform_first(__local float2* tile, __global const float2* in, const Lines lines,
                            __global const float2* restrict twiddles, float sign) {
    // Short tasks are taken together, so that their reads are under way at once.
#if FIRST < 4
    UNROLL
#endif
    for (int turn = 0; turn < (SECOND * LINES + GROUP_X - 1) / GROUP_X; ++turn) {
        const uint task = turn * GROUP_X + (uint)get_local_id(0);
        if (turn < SECOND * LINES / GROUP_X || task < SECOND * LINES) {
            const int line = LINE_OF(task, SECOND);
            const int n = OTHER_OF(task, SECOND);
            const Terms terms = {in + lines.offset + min(line, lines.last) * lines.lineGap + n * lines.gap, 0,
                                 SECOND * lines.gap, sign};
            Sums sums[FIRST / 2 + 1];
            sum_small_factor(sums, terms, FIRST_IN_ARRAY, FIRST);
            UNROLL for (int k = 0; k < FIRST; ++k) {
                const float2 value = FREQUENCY_OF(sums, k, FIRST);
                tile[IN_TILE(line, k) + n * TERM_GAP] = k == 0 ? value : times(value, twiddles[k * SECOND + n]);
            }
        }
    }
}

#ifndef FILTERS

KERNEL transform_two_factors(int4 origin, __global const float2* in, __global float2* out, int count, long sheetGap,
                             long gap, __global const float2* restrict twiddles, float scale, float sign) {
    __local float2 tile[TILE];
    const Lines lines = lines_of_group(origin, count, sheetGap, gap);
    transform_first(tile, in, lines, twiddles, sign);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    for (uint task = get_local_id(0); task < PARTS * FIRST * LINES; task += GROUP_X) {
        const int line = LINE_OF(task % (FIRST * LINES), FIRST);
        const int low = OTHER_OF(task % (FIRST * LINES), FIRST);
        if (line <= lines.last) {
            const Terms terms = {0, tile + IN_TILE(line, low), 0, 0};
            transform_second(terms, task / (FIRST * LINES), out + lines.offset + line * lines.lineGap + low * lines.gap,
                             FIRST * lines.gap, (float2)(scale, scale * sign));
        }
    }
}

#else

// There, times the spectrum, and back, with one read and one write of the field. Both factors are small.
KERNEL filter_two_factors(int4 origin, __global const float2* restrict spectrum, __global float2* field, int count,
                          long sheetGap, long gap, __global const float2* restrict twiddles, float scale, float sign) {
    __local float2 tile[TILE];
    const Lines lines = lines_of_group(origin, count, sheetGap, gap);
    transform_first(tile, field, lines, twiddles, 1.0f);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    for (uint task = get_local_id(0); task < FIRST * LINES; task += GROUP_X) {
        const int line = LINE_OF(task, FIRST);
        const int low = OTHER_OF(task, FIRST);
        __local float2* own = tile + IN_TILE(line, low);
        __global const float2* factors = spectrum + lines.offset + min(line, lines.last) * lines.lineGap + low * lines.gap;
        const Terms terms = {0, own, 0, 0};
        Sums sums[SECOND / 2 + 1];
        sum_small_factor(sums, terms, SECOND_IN_TILE, SECOND);
        UNROLL for (int k = 0; k < SECOND; ++k) {
            const float2 factor = factors[k * FIRST * lines.gap] * (float2)(1.0f, sign);
            own[k * TERM_GAP] = times(FREQUENCY_OF(sums, k, SECOND), factor) * (float2)(1.0f, -1.0f);
        }
        sum_small_factor(sums, terms, SECOND_IN_TILE, SECOND);
        UNROLL for (int n = 0; n < SECOND; ++n) {
            own[n * TERM_GAP] = times(FREQUENCY_OF(sums, n, SECOND), twiddles[low * SECOND + n]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint task = get_local_id(0); task < SECOND * LINES; task += GROUP_X) {
        const int line = LINE_OF(task, SECOND);
        const int low = OTHER_OF(task, SECOND);
        if (line <= lines.last) {
            const Terms terms = {0, tile + IN_TILE(line, 0) + low * TERM_GAP, 0, 0};
            Sums sums[FIRST / 2 + 1];
            sum_small_factor(sums, terms, FIRST_IN_TILE, FIRST);
            __global float2* out = field + lines.offset + line * lines.lineGap + low * lines.gap;
            UNROLL for (int n = 0; n < FIRST; ++n) {
                out[n * SECOND * lines.gap] = FREQUENCY_OF(sums, n, FIRST) * (float2)(scale, -scale);
            }
        }
    }
}

#endif
