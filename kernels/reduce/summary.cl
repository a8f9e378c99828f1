// The totals of each `chunk` voxels.
#include "reduce/totals.cl"

INLINE ulong combine(int field, ulong a, ulong b) {
    return field == LOWEST ? min(a, b) : field == HIGHEST ? max(a, b) : a + b;
}

KERNEL summarise(int4 origin, __global const in_t* restrict in, long count, int chunk, int scale,
                 __global ulong* restrict results) {
    __local ulong shared[GROUP_X];
    const int member = get_local_id(0);
    const int group = ITEM_X / GROUP_X;
    const long end = min((long)(group + 1) * chunk, count);
    ulong fields[FIELDS] = {~0UL};
    for (long i = (long)group * chunk + member; i < end; i += GROUP_X) {
        add_voxel(fields, in[i], scale);
    }

    __global ulong* result = results + (long)group * FIELDS;
    ulong mine[FIELDS];
    UNROLL for (int field = 0; field < FIELDS; ++field) {
        mine[field] = fields[field];
    }
    for (int field = 0; field < FIELDS; ++field) {
        shared[member] = mine[field];
        for (int distance = GROUP_X / 2; distance > 0; distance /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (member < distance) {
                shared[member] = combine(field, shared[member], shared[member + distance]);
            }
        }
        if (member == 0) {
            result[field] = shared[0];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
