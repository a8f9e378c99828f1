// The minimum or maximum over a ball, which is a bundle of chords along x. Starting with the longest chords, each
// stage widens what has been found so far, and adds the middles of the chords of the next length.

// The host defines FLIP as all ones for a minimum, so that the highest key always wins. That of a NaN beats all.
#define NAN_KEY ~0UL
#include "rank/pad.cl"

#if VECTORS
#include "vectors.cl"
typedef PASTE(STORED_KEY, LANES) keys_t;
#define keys_at(pointer) VECTOR_AT(__global, keys_t, pointer)
#else
typedef stored_key_t keys_t;
#define keys_at(pointer) (*(pointer))
#endif

// Rows are equally long in all three arrays, and `width` of them is computed.
KERNEL ball_stage(int4 origin, __global const stored_key_t* restrict keys, int4 keySize,
                  __global const long* restrict chords, int firstChord, int endChord,
                  __global const stored_key_t* restrict found, int taps, __global stored_key_t* restrict out,
                  int4 size, int width) {
    const int start = ((ITEM_X - ITEM_X % GROUP_X) * BLOCK + ITEM_X % GROUP_X) * LANES;
    if (start >= width || ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    keys += row_offset(keySize, ITEM_Z, ITEM_Y);
    found += row_offset(size, ITEM_Z, ITEM_Y);
    out += row_offset(size, ITEM_Z, ITEM_Y);
    int x[BLOCK];
    keys_t best[BLOCK];
    UNROLL for (int i = 0; i < BLOCK; ++i) {
        x[i] = min(start + i * GROUP_X * LANES, width - LANES);
        best[i] = 0;
    }
    for (int tap = 0; tap < taps; ++tap) {
        UNROLL for (int i = 0; i < BLOCK; ++i) {
            const keys_t other = keys_at(found + tap + x[i]);
            best[i] = other > best[i] ? other : best[i];
        }
    }
    for (int chord = firstChord; chord < endChord; ++chord) {
        __global const stored_key_t* row = keys + chords[chord];
        UNROLL for (int i = 0; i < BLOCK; ++i) {
            const keys_t other = keys_at(row + x[i]);
            best[i] = other > best[i] ? other : best[i];
        }
    }
    UNROLL for (int i = 0; i < BLOCK; ++i) {
        if (start + i * GROUP_X * LANES < width) {
            keys_at(out + x[i]) = best[i];
        }
    }
}

KERNEL ball_voxels(int4 origin, __global const stored_key_t* restrict found, int4 foundSize,
                   __global out_t* restrict out, int4 size, __global int* clipFlag) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    found += row_offset(foundSize, ITEM_Z, ITEM_Y);
    out += row_offset(size, ITEM_Z, ITEM_Y);
    int clipped = 0;
    FOR_EACH_X(x, size.x) {
        out[x] = out_from_in(in_from_key(flipped(found[x])), &clipped);
    }
    report_clipping(clipFlag, clipped);
}
