// Between a grid and its blocks of `factor` voxels. The last block of an axis may be cut short.
#include "types.cl"

// The mean of each block's finite voxels, or NaN.
KERNEL block_means(int4 origin, __global const in_t* restrict in, int4 inSize, int4 factor, __global float* restrict out,
                   int4 size) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    FOR_EACH_X(x, size.x) {
        const int4 first = (int4)(x, ITEM_Y, ITEM_Z, 0) * factor;
        const int4 end = min(first + factor, inSize);
        float sum = 0;
        int count = 0;
        for (int k = first.z; k < end.z; ++k) {
            for (int j = first.y; j < end.y; ++j) {
                float row = 0;  // sums of sums lose fewer digits
                for (int i = first.x; i < end.x; ++i) {
                    const float value = in_to_float(in[row_offset(inSize, k, j) + i]);
                    row += is_finite_float32(value) ? value : 0;
                    count += is_finite_float32(value);
                }
                sum += row;
            }
        }
        out[row_offset(size, ITEM_Z, ITEM_Y) + x] = count > 0 ? sum / (float)count : NAN;
    }
}

// Where a voxel lies between the centres of two blocks.
typedef struct {
    int near;
    int far;
    float share;  // of the far one
} Between;

// Each voxel takes its block's word. With `margins`, it is 0 unless they are above 0 at its place, and takes the word
// of the block that adds most to that. `places` has those of z, then of y, then of x.
KERNEL enlarge_blocks(int4 origin, __global const uint* restrict words, __global const float* restrict margins,
                      int4 inSize, __global const Between* restrict places, __global uint* restrict out, int4 size) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const Between z = places[ITEM_Z];
    const Between y = places[size.z + ITEM_Y];
    const long rows[4] = {row_offset(inSize, z.near, y.near), row_offset(inSize, z.near, y.far),
                          row_offset(inSize, z.far, y.near), row_offset(inSize, z.far, y.far)};
    const float weights[4] = {(1 - z.share) * (1 - y.share), (1 - z.share) * y.share, z.share * (1 - y.share),
                              z.share * y.share};
    FOR_EACH_X(column, size.x) {
        const Between x = places[size.z + size.y + column];
        long source = rows[0] + x.near;
        float margin = margins ? 0 : 1;
        float heaviest = 0;
        UNROLL for (int corner = 0; corner < 8; ++corner) {
            if (margins && weights[corner / 2] > 0) {
                const long block = rows[corner / 2] + (corner % 2 ? x.far : x.near);
                const float weight = weights[corner / 2] * (corner % 2 ? x.share : 1 - x.share);
                const bool leads = (margins[block] > 0) & (weight > heaviest);
                margin += weight * margins[block];
                source = leads ? block : source;
                heaviest = leads ? weight : heaviest;
            }
        }
        out[row_offset(size, ITEM_Z, ITEM_Y) + column] = margin > 0 ? words[source] : 0;
    }
}
