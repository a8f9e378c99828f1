// Fourier transforms for a CPU. A work-item holds whole lines in its cache, one in each lane of a vector, so all
// butterflies are plain vector code. Lengths and radices are arguments, so that no shape needs a compiler.
//
// It decimates in frequency, in place, which leaves frequency k at places[k]. An inverse transform conjugates
// what it reads and writes: `sign` is then -1. The host defines LONGEST and LARGEST_RADIX.

#include "vectors.cl"

typedef struct {
    float8 re;
    float8 im;
} Lanes;

INLINE Lanes plus(Lanes a, Lanes b) {
    return (Lanes){a.re + b.re, a.im + b.im};
}

INLINE Lanes minus(Lanes a, Lanes b) {
    return (Lanes){a.re - b.re, a.im - b.im};
}

INLINE Lanes times_minus_i(Lanes a) {
    return (Lanes){a.im, -a.re};
}

INLINE Lanes conjugate(Lanes a) {
    return (Lanes){a.re, -a.im};
}

INLINE Lanes plus_scaled(Lanes sum, float factor, Lanes a) {
    return (Lanes){fma((float8)factor, a.re, sum.re), fma((float8)factor, a.im, sum.im)};
}

INLINE Lanes turned(Lanes a, __global const float* root) {
    const float8 cosine = root[0];
    const float8 sine = root[1];
    return (Lanes){fma(a.re, cosine, -a.im * sine), fma(a.re, sine, a.im * cosine)};
}

// A butterfly takes the values `gap` apart, and turns its result p by roots[p * turn].
INLINE void butterfly_2(Lanes* v, int gap, __global const float* roots, int turn) {
    const Lanes a = v[0];
    const Lanes b = v[gap];
    v[0] = plus(a, b);
    v[gap] = turned(minus(a, b), roots + 2 * turn);
}

INLINE void butterfly_4(Lanes* v, int gap, __global const float* roots, int turn) {
    const Lanes evenSum = plus(v[0], v[2 * gap]);
    const Lanes evenRest = minus(v[0], v[2 * gap]);
    const Lanes oddSum = plus(v[gap], v[3 * gap]);
    const Lanes oddRest = times_minus_i(minus(v[gap], v[3 * gap]));
    v[0] = plus(evenSum, oddSum);
    v[gap] = turned(plus(evenRest, oddRest), roots + 2 * turn);
    v[2 * gap] = turned(minus(evenSum, oddSum), roots + 4 * turn);
    v[3 * gap] = turned(minus(evenRest, oddRest), roots + 6 * turn);
}

// Values q and radix - q meet conjugate roots, which lie `step` apart in the table.
INLINE void butterfly_odd(Lanes* v, int gap, __global const float* roots, int turn, const int radix, int step) {
    Lanes sums[LARGEST_RADIX / 2 + 1];
    Lanes rests[LARGEST_RADIX / 2 + 1];
    const Lanes first = v[0];
    const Lanes zero = {(float8)0, (float8)0};
    // The terms of frequency 0 all have one sign, so they are summed in short chunks.
    Lanes total = first;
    Lanes chunk = zero;
    for (int q = 1; q <= radix / 2; ++q) {
        sums[q] = plus(v[q * gap], v[(radix - q) * gap]);
        rests[q] = minus(v[q * gap], v[(radix - q) * gap]);
        chunk = plus(chunk, sums[q]);
        if (q % 8 == 0 || q == radix / 2) {
            total = plus(total, chunk);
            chunk = zero;
        }
    }
    v[0] = total;
    for (int p = 1; p <= radix / 2; ++p) {
        Lanes even = first;
        Lanes odd = zero;
        for (int q = 1, phase = p; q <= radix / 2; ++q, phase += phase + p < radix ? p : p - radix) {
            even = plus_scaled(even, roots[2 * phase * step], sums[q]);
            odd = plus_scaled(odd, roots[2 * phase * step + 1], rests[q]);
        }
        v[p * gap] = turned(minus(even, times_minus_i(odd)), roots + 2 * p * turn);
        v[(radix - p) * gap] = turned(plus(even, times_minus_i(odd)), roots + 2 * (radix - p) * turn);
    }
}

#define EACH_BUTTERFLY(call)                                                \
    for (Lanes* block = line; block < line + length; block += span) {       \
        for (int j = 0; j < gap; ++j) {                                     \
            call;                                                           \
        }                                                                   \
    }

// `roots` has exp(-2 pi i k / length) for each k, and the product of `radices` is the length.
OUTLINED void transform_line(Lanes* line, int length, __global const int* radices, __global const float* roots) {
    for (int span = length, blocks = 1; span > 1; ++radices) {
        const int radix = *radices;
        const int gap = span / radix;
        if (radix == 4) {
            EACH_BUTTERFLY(butterfly_4(block + j, gap, roots, j * blocks))
        } else if (radix == 2) {
            EACH_BUTTERFLY(butterfly_2(block + j, gap, roots, j * blocks))
        } else if (radix == 3) {
            EACH_BUTTERFLY(butterfly_odd(block + j, gap, roots, j * blocks, 3, gap * blocks))
        } else if (radix == 5) {
            EACH_BUTTERFLY(butterfly_odd(block + j, gap, roots, j * blocks, 5, gap * blocks))
        } else {
            EACH_BUTTERFLY(butterfly_odd(block + j, gap, roots, j * blocks, radix, gap * blocks))
        }
        span = gap;
        blocks *= radix;
    }
}

#ifdef ALONG_X

#define TWO_VOXELS(pointer) VECTOR_AT(__global, float4, pointer)

INLINE Lanes interleaved(float8 a, float8 b) {
    return (Lanes){(float8)(a.s0, b.s0, a.s1, b.s1, a.s4, b.s4, a.s5, b.s5),
                   (float8)(a.s2, b.s2, a.s3, b.s3, a.s6, b.s6, a.s7, b.s7)};
}

// Transposes the lower halves of four vectors, and their upper halves.
INLINE void transpose(float8* v) {
    const Lanes a = interleaved(v[0], v[2]);
    const Lanes b = interleaved(v[1], v[3]);
    const Lanes front = interleaved(a.re, b.re);
    const Lanes back = interleaved(a.im, b.im);
    v[0] = front.re;
    v[1] = front.im;
    v[2] = back.re;
    v[3] = back.im;
}

INLINE void read_rows(Lanes* line, int count, __global const float* in, const int* starts, float sign) {
    for (int x = 0; x + 1 < count; x += 2) {
        float8 v[4];
        UNROLL for (int i = 0; i < 4; ++i) {
            v[i] = (float8)(TWO_VOXELS(in + starts[i] + 2 * x), TWO_VOXELS(in + starts[i + 4] + 2 * x));
        }
        transpose(v);
        line[x] = (Lanes){v[0], v[1] * sign};
        line[x + 1] = (Lanes){v[2], v[3] * sign};
    }
    if (count % 2 != 0) {
        float* last = (float*)(line + count - 1);
        for (int i = 0; i < 8; ++i) {
            last[i] = in[starts[i] + 2 * count - 2];
            last[i + 8] = in[starts[i] + 2 * count - 1] * sign;
        }
    }
}

INLINE void write_rows(const Lanes* line, __global const int* places, int count, __global float* out,
                       const int* starts, float scale, float sign) {
    for (int x = 0; x + 1 < count; x += 2) {
        const Lanes a = line[places[x]];
        const Lanes b = line[places[x + 1]];
        float8 v[4] = {a.re * scale, a.im * (scale * sign), b.re * scale, b.im * (scale * sign)};
        transpose(v);
        UNROLL for (int i = 0; i < 4; ++i) {
            TWO_VOXELS(out + starts[i] + 2 * x) = v[i].lo;
            TWO_VOXELS(out + starts[i + 4] + 2 * x) = v[i].hi;
        }
    }
    if (count % 2 != 0) {
        const float* last = (const float*)(line + places[count - 1]);
        for (int i = 0; i < 8; ++i) {
            out[starts[i] + 2 * count - 2] = last[i] * scale;
            out[starts[i] + 2 * count - 1] = last[i + 8] * (scale * sign);
        }
    }
}

// A real line is transformed as a complex one of half its length. This goes between that one's frequencies k and
// length - k and twice the real line's, in either direction.
INLINE void untangle(Lanes* low, Lanes* high, __global const float* root) {
    const Lanes sum = plus(*low, conjugate(*high));
    const Lanes rest = times_minus_i(turned(minus(*low, conjugate(*high)), root));
    *low = plus(sum, rest);
    *high = conjugate(minus(sum, rest));
}

// Not in the kernel itself: PoCL 7.1 cuts a kernel at its loops, and with groups of one work-item runs the part
// before a conditional loop twice.
OUTLINED void transform_eight_rows(long first, __global const float* in, __global float* out, long rows, int length,
                                   __global const int* radices, __global const float* roots,
                                   __global const int* places, __global const float* halfRoots, float scale,
                                   float sign) {
    const int stored = halfRoots ? length + 1 : length;
    // Lanes beyond the last row repeat it.
    int starts[8];
    for (int i = 0; i < 8; ++i) {
        starts[i] = 2 * stored * (int)min((long)i, rows - 1 - first);
    }
    const bool fromReal = halfRoots && sign > 0;
    const bool toReal = halfRoots && sign < 0;
    Lanes line[LONGEST + 1];
    read_rows(line, toReal ? stored : length, in + first * 2 * stored, starts, sign);
    if (toReal) {
        line[0].im = 0;
        line[length].im = 0;
        for (int k = 0; k <= length / 2; ++k) {
            untangle(line + k, line + length - k, halfRoots + 2 * k);
        }
    }
    transform_line(line, length, radices, roots);
    if (fromReal) {
        line[length] = line[0];
        for (int k = 0; k <= length / 2; ++k) {
            untangle(line + places[k], line + places[length - k], halfRoots + 2 * k);
        }
    }
    write_rows(line, places, fromReal ? stored : length, out + first * 2 * stored, starts, scale, sign);
}

// `halfRoots` is null unless the voxels are real; then `length` is half of theirs.
KERNEL transform_rows(int4 origin, __global const float* in, __global float* out, long rows, int length,
                      __global const int* radices, __global const float* roots, __global const int* places,
                      __global const float* halfRoots, float scale, float sign) {
    transform_eight_rows((long)ITEM_X * 8, in, out, rows, length, radices, roots, places, halfRoots, scale, sign);
}

#else

// The order of the lanes does not matter, so these keep to the shuffles that are cheap.
INLINE Lanes split(float16 pairs, float sign) {
    return (Lanes){pairs.s028a46ce, pairs.s139b57df * sign};
}

INLINE float16 joined(Lanes a, float scale, float sign) {
    return ((float16)(a.re * scale, a.im * (scale * sign))).s08194c5d2a3b6e7f;
}

// The array is (ITEM_Z, length, width), and a work-item takes 8 * `sets` neighbours along the last, so that it uses
// what the processor fetches ahead.
KERNEL transform_columns(int4 origin, __global const float* in, __global float* out, int width, int sets, int length,
                         __global const int* radices, __global const float* roots, __global const int* places,
                         float scale, float sign) {
    const int left = ITEM_X * 8 * sets;
    const int count = min(8 * sets, width - left);
    const int whole = count / 8;
    const int floatsLeft = 2 * (count % 8);
    const long start = 2 * ((long)ITEM_Z * length * width + left);
    Lanes lines[LONGEST + 1];
    // Not a power of two, at which the sets would compete for places in the cache.
    const int pitch = length + 1;

    in += start;
    for (int i = 0; i < length; ++i, in += 2L * width) {
        for (int set = 0; set < whole; ++set) {
            lines[set * pitch + i] = split(VECTOR_AT(__global, float16, in + 16 * set), sign);
        }
        if (floatsLeft > 0) {
            float rest[16] = {0};
            for (int j = 0; j < floatsLeft; ++j) {
                rest[j] = in[16 * whole + j];
            }
            lines[whole * pitch + i] = split(vload16(0, rest), sign);
        }
    }
    for (int set = 0; 8 * set < count; ++set) {
        transform_line(lines + set * pitch, length, radices, roots);
    }
    out += start;
    for (int i = 0; i < length; ++i, out += 2L * width) {
        for (int set = 0; set < whole; ++set) {
            VECTOR_AT(__global, float16, out + 16 * set) = joined(lines[set * pitch + places[i]], scale, sign);
        }
        if (floatsLeft > 0) {
            float rest[16];
            vstore16(joined(lines[whole * pitch + places[i]], scale, sign), 0, rest);
            for (int j = 0; j < floatsLeft; ++j) {
                out[16 * whole + j] = rest[j];
            }
        }
    }
}

#endif
