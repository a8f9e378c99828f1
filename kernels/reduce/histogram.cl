// Counts finite voxels into bins. With BY_EDGES, bins start at the keys in `edges`. Otherwise they are 2^shift
// keys wide from `lowest`, and a voxel outside them is not counted.

#include "types.cl"

// Most voxels are background, so the lowest bins are counted in local memory first.
#define LOCAL_BINS 4096

KERNEL count_bins(int4 origin, __global const in_t* restrict in, long first, long count, int chunk, ulong lowest,
                  int shift, __global const ulong* restrict edges, int bins, __global uint* counts) {
    __local uint nearby[LOCAL_BINS];
    const int member = get_local_id(0);
    const int group = ITEM_X / GROUP_X;
    for (int bin = member; bin < LOCAL_BINS; bin += GROUP_X) {
        nearby[bin] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const long end = min((long)(group + 1) * chunk, count);
    for (long i = (long)group * chunk + member; i < end; i += GROUP_X) {
        const in_t voxel = in[first + i];
        const key_t key = in_to_key(voxel);
        if (!in_is_finite(voxel)) {
            continue;
        }
#ifdef BY_EDGES
        uint bin = 0;
        for (int step = 1 << (31 - clz(bins)); step > 0; step /= 2) {
            bin += bin + step < bins && key >= edges[bin + step] ? step : 0;
        }
#else
        const ulong bin = (key - lowest) >> shift;
        if (key < lowest || bin >= bins) {
            continue;
        }
#endif
        if (bin >= LOCAL_BINS) {
            atomic_inc(counts + bin);
        } else if (GROUP_X == 1) {
            ++nearby[bin];
        } else {
            atomic_inc(nearby + bin);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int bin = member; bin < min(bins, LOCAL_BINS); bin += GROUP_X) {
        if (nearby[bin] != 0) {
            atomic_add(counts + bin, nearby[bin]);
        }
    }
}
