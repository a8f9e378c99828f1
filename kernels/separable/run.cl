// For GPUs: a work-item folds RUN consecutive windows along an axis in registers, so that it reads each voxel
// once. Taps are added in the generic kernel's order, which gives the same bits.

#include "separable/fold.cl"

#define RUN 16
// Reads come in groups of this many, so the last may pass the window's end. The host pads the tables.
#define READS 8

enum { STRAIGHT, BY_TABLE, IN_TILE };

typedef struct {
    __global const in_t* voxels;
    __global const int* table;
    __local const total_t* tile;
    int stride;
    total_t outside;
} Line;

INLINE total_t fetch(const Line line, const int way, int position) {
    if (way == STRAIGHT) {
        return load(line.voxels[(long)position * line.stride]);
    }
    if (way == IN_TILE) {
        return line.tile[position];
    }
    const int index = line.table[position];
    // Unsigned, so that the product takes one instruction.
    const total_t value = load(line.voxels[(ulong)(uint)max(index, 0) * (uint)line.stride]);
    return index < 0 ? line.outside : value;
}

// For positions in order from 0. A pointer that moves takes fewer registers than an address for each read.
INLINE total_t fetch_next(Line* line, const int way, int position) {
    if (way != STRAIGHT) {
        return fetch(*line, way, position);
    }
    const total_t value = load(*line->voxels);
    line->voxels += line->stride;
    return value;
}

// Adds RUN taps from `first` on, or as many as are `left`, and moves the window past them.
INLINE void fold_block(total_t* totals, total_t* window, Line* line, const int way, __constant float* weights,
                       int first, int left) {
    UNROLL for (int group = 0; group < RUN; group += READS) {
        if (group + 1 < left) {
            UNROLL for (int i = group; i < group + READS; ++i) {
                window[RUN + i] = fetch_next(line, way, first + RUN + i);
            }
        }
    }
    UNROLL for (int tap = 0; tap < RUN; ++tap) {
        if (tap >= left) {
            break;
        }
        UNROLL for (int i = 0; i < RUN; ++i) {
            totals[i] = fold(totals[i], window[tap + i], weights[first + tap]);
        }
    }
    UNROLL for (int i = 0; i < RUN; ++i) {
        window[i] = window[RUN + i];
    }
}

INLINE void fold_sliding(total_t* totals, Line line, const int way, __constant float* weights, int taps) {
    total_t window[2 * RUN];
    UNROLL for (int i = 0; i < RUN; ++i) {
        window[i] = fetch_next(&line, way, i);
        window[RUN + i] = NEUTRAL;
        totals[i] = NEUTRAL;
    }
    int first = 0;
#if defined(FOLD_WEIGHTED) && defined(BOUND_BY_ARITHMETIC)
    // Whole blocks get code of their own, without a test at each tap.
    _Pragma("unroll 1") for (; first + RUN <= taps; first += RUN) {
        fold_block(totals, window, &line, way, weights, first, RUN);
    }
    fold_block(totals, window, &line, way, weights, first, min(taps - first, RUN - 1));
#else
    _Pragma("unroll 1") for (; first < taps; first += RUN) {
        fold_block(totals, window, &line, way, weights, first, taps - first);
    }
#endif
}

// Without weights, long windows share their middle: each is a suffix, that middle and a prefix.
INLINE void fold_sharing(total_t* totals, const Line line, const int way, int taps) {
    total_t running = NEUTRAL;
    _Pragma("unroll 4") for (int i = RUN - 1; i < taps; ++i) {
        running = fold(running, fetch(line, way, i), 0);
    }
    totals[RUN - 1] = running;
    UNROLL for (int i = RUN - 2; i >= 0; --i) {
        totals[i] = fold(totals[i + 1], fetch(line, way, i), 0);
    }
    running = NEUTRAL;
    UNROLL for (int i = 1; i < RUN; ++i) {
        running = fold(running, fetch(line, way, taps + i - 1), 0);
        totals[i] = fold(totals[i], running, 0);
    }
}

#ifdef FOLD_SUM
// Integer sums are exact, so each follows from the one before. No read waits for another, up to RUN - 1 taps.
INLINE void fold_running(total_t* totals, const Line line, const int way, int taps) {
    totals[0] = 0;
    UNROLL for (int i = 1; i < RUN; ++i) {
        const total_t leaving = fetch(line, way, i - 1);
        totals[0] += i <= taps ? leaving : 0;
        totals[i] = fetch(line, way, taps + i - 1) - leaving;
    }
    _Pragma("unroll 1") for (int i = RUN - 1; i < taps; ++i) {
        totals[0] += fetch(line, way, i);
    }
    UNROLL for (int i = 1; i < RUN; ++i) {
        totals[i] += totals[i - 1];
    }
}
#endif

INLINE void fold_run(total_t* totals, const Line line, const int way, __constant float* weights, int taps) {
#if defined(FOLD_WEIGHTED)
    fold_sliding(totals, line, way, weights, taps);
#elif defined(FOLD_SUM)
    fold_running(totals, line, way, taps);
#else
    if (taps >= RUN - 1) {
        fold_sharing(totals, line, way, taps);
    } else {
        fold_sliding(totals, line, way, weights, taps);
    }
#endif
}

INLINE void fold_column(total_t* totals, Line line, __constant float* weights, int taps) {
    if (is_straight(line.table, RUN + (taps + READS - 2) / READS * READS)) {
        line.voxels += (long)line.table[0] * line.stride;
        fold_run(totals, line, STRAIGHT, weights, taps);
    } else {
        fold_run(totals, line, BY_TABLE, weights, taps);
    }
}
