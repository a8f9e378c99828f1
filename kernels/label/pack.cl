// A bit for each voxel that is not 0, in words of 32 along x. Each row starts a new word.

#include "types.cl"

INLINE uint is_set(in_t voxel) {
#if IN_FLOAT_BITS == 64
    return (voxel & ~DOUBLE_SIGN) != 0;
#elif IN_FLOAT_BITS == 32
    return (as_uint(voxel) & 0x7FFFFFFFU) != 0;  // by its bits, because a device may flush denormals
#else
    return voxel != 0;
#endif
}

// `runs`, which may be null, gets the number of runs of set voxels that start in each word.
KERNEL pack_bits(int4 origin, __global const in_t* restrict in, int width, int wordsPerRow, int words,
                 __global uint* restrict bits, __global uint* restrict runs) {
    const int word = ITEM_X;
    if (word >= words) {
        return;
    }
    const int x = word % wordsPerRow * 32;
    in += (long)(word / wordsPerRow) * width + x;
    uint set = 0;
    if (x + 32 <= width) {
        // A loop of a fixed length becomes vector code.
        for (int bit = 0; bit < 32; ++bit) {
            set |= is_set(in[bit]) << bit;
        }
    } else {
        for (int bit = 0; bit < width - x; ++bit) {
            set |= is_set(in[bit]) << bit;
        }
    }
    bits[word] = set;
    if (runs) {
        runs[word] = popcount(set & ~(set << 1 | (x > 0 ? is_set(in[-1]) : 0)));
    }
}
