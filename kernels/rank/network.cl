// A small window, by a selection network that the host writes as the macro NETWORK. A work-item makes a block
// of BLOCK_Z by BLOCK_Y results, whose overlapping windows share their sorting.

#include "rank/keys.cl"

#define KEY(dz, dy, dx) load_keys(keys + (dz) * plane + (dy) * keySize.x + (dx))
#define RESULT(dz, dy, ranked)                                                                         \
    if (z + (dz) < size.z && y + (dy) < size.y) {                                                      \
        write_ranked(ranked, centre + (dz) * plane + (dy) * keySize.x, out + row_offset(size, dz, dy), \
                     size.x - x, &clipped);                                                            \
    }

KERNEL rank_by_network(int4 origin, __global const stored_key_t* restrict keys, int4 keySize,
                       __global out_t* restrict out, int4 size, int4 window, int4 spread, int rank,
                       __global int* clipFlag) {
    const int x = ITEM_X * LANES;
    const int y = ITEM_Y * BLOCK_Y;
    const int z = ITEM_Z * BLOCK_Z;
    if (x >= size.x || y >= size.y || z >= size.z) {
        return;
    }
    const long plane = row_offset(keySize, 1, 0);
    keys += row_offset(keySize, z, y) + x;
    out += row_offset(size, z, y) + x;
    __global const stored_key_t* centre = keys + row_offset(keySize, window.z / 2, window.y / 2) + window.x / 2;
    int clipped = 0;
    NETWORK
    report_clipping(clipFlag, clipped);
}
