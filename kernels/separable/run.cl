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
    const total_t value = load(line.voxels[(long)max(index, 0) * line.stride]);
    return index < 0 ? line.outside : value;
}

INLINE void fold_sliding(total_t* totals, const Line line, const int way, __constant float* weights, int taps) {
    total_t window[2 * RUN];
    UNROLL for (int i = 0; i < RUN; ++i) {
        window[i] = fetch(line, way, i);
        window[RUN + i] = NEUTRAL;
        totals[i] = NEUTRAL;
    }
    _Pragma("unroll 1") for (int first = 0; first < taps; first += RUN) {
        const int left = taps - first;
        UNROLL for (int group = 0; group < RUN; group += READS) {
            if (group + 1 < left) {
                UNROLL for (int i = group; i < group + READS; ++i) {
                    window[RUN + i] = fetch(line, way, first + RUN + i);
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
