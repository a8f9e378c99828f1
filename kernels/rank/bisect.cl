// Any window and rank. The answer is built bit by bit, as the largest key with at most `rank` keys below it,
// so a work-item holds no window.

#include "rank/keys.cl"

#if LANES > 1
typedef PASTE(uint, LANES) counts_t;
#define to_counts PASTE(convert_uint, LANES)
#define to_keys PASTE(PASTE(convert_, STORED_KEY), LANES)
#define ONE_IF(condition) (to_keys(condition) & (keys_t)1)
#else
typedef uint counts_t;
#define to_counts(keys) ((uint)(keys))
#define ONE_IF(condition) ((key_t)(condition))
#endif

// `spread` is the distance between the keys of a window: 1, unless the host has dealt blocks out.
#define EACH_ROW(row)                                                                                 \
    for (int dz = 0; dz < window.z; ++dz)                                                             \
        for (__global const stored_key_t *row = keys + row_offset(keySize, dz * spread.z, 0),         \
                                         *end_ = row + row_offset(keySize, 0, window.y * spread.y);   \
             row < end_; row += spread.y * keySize.x)

// A count in the keys' own width is faster, and 255 fits every width.
#define MOST_IN_NARROW_COUNT 255

KERNEL rank_by_bisection(int4 origin, __global const stored_key_t* restrict keys, int4 keySize,
                         __global out_t* restrict out, int4 size, int4 window, int4 spread, int rank,
                         __global int* clipFlag) {
    const int x = ITEM_X * LANES;
    if (x >= size.x || ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    keys += row_offset(keySize, ITEM_Z, ITEM_Y) + x;

    // Real images use few of their bits: those on which the whole window agrees need no search.
    const keys_t first = load_keys(keys);
    keys_t differing = 0;
    EACH_ROW(row) {
        for (int dx = 0; dx < window.x; ++dx) {
            differing |= load_keys(row + dx * spread.x) ^ first;
        }
    }
    key_t lanes[LANES];
    store_keys(differing, lanes);
    ulong anyDiffering = 0;
    for (int lane = 0; lane < LANES; ++lane) {
        anyDiffering |= lanes[lane];
    }

    keys_t answer = first;
    const int bits = 64 - (int)clz(anyDiffering);
    if (bits > 0) {
        answer &= (keys_t)(key_t)(~1UL << (bits - 1));
    }
    for (int bit = bits - 1; bit >= 0; --bit) {
        const keys_t trial = answer | (keys_t)(key_t)(1UL << bit);
        counts_t below = 0;
        EACH_ROW(row) {
            for (int start = 0; start < window.x; start += MOST_IN_NARROW_COUNT) {
                keys_t count = 0;
                for (int dx = start; dx < min(start + MOST_IN_NARROW_COUNT, window.x); ++dx) {
                    count += ONE_IF(load_keys(row + dx * spread.x) < trial);
                }
                below += to_counts(count);
            }
        }
        answer |= ONE_IF(below <= (counts_t)(uint)rank) << (keys_t)(key_t)bit;
    }

    const int4 centre = window / 2 * spread;
    int clipped = 0;
    write_ranked(answer, keys + row_offset(keySize, centre.z, centre.y) + centre.x,
                 out + row_offset(size, ITEM_Z, ITEM_Y) + x, size.x - x, &clipped);
    report_clipping(clipFlag, clipped);
}
