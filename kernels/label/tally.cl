// Sums over the voxels of each object. A record has COUNTERS 64-bit sums, as two words each, and then MAXIMA words;
// a minimum is kept as the maximum of its complement. The fields are those of core/ops/objects/tally.cpp.
#include "label/pair_table.cl"

#if defined(PLACES)
#define COUNTERS 4
#define MAXIMA 7
#elif defined(SHAPES)
#define COUNTERS 19
#define MAXIMA 1
#else
#include "reduce/totals.cl"
#define COUNTERS (FIELDS + 1)
#define MAXIMA 4
#endif

INLINE void add_to_record(__global uint* record, ulong* sums, uint* maxima) {
#ifdef IN
    // Keys of 64 bits take a second pass for their lower halves.
    const int shift = sizeof(in_t) == 8 ? 32 : 0;
    maxima[0] = ~(uint)(sums[LOWEST] >> shift);
    maxima[1] = (uint)(sums[HIGHEST] >> shift);
    sums[LOWEST] = sums[HIGHEST] = 0;
#endif
    UNROLL for (int field = 0; field < COUNTERS; ++field) {
        if (sums[field] != 0) {
            const uint low = (uint)sums[field];
            const uint high = (uint)(sums[field] >> 32) + (atomic_add(record + 2 * field, low) > ~low ? 1 : 0);
            if (high != 0) {
                atomic_add(record + 2 * field + 1, high);
            }
        }
    }
    UNROLL for (int field = 0; field < MAXIMA; ++field) {
        if (maxima[field] != 0) {
            atomic_max(record + 2 * COUNTERS + field, maxima[field]);
        }
    }
}

// A work-item takes a stretch of voxels: along x on a CPU, and along y on a GPU, where neighbours must read
// neighbours. `labels` has `size`, and the region starts at `corner` in it, and at `start` in the stack. `values`
// holds the region alone. `firstPass` has each object's scale and the upper halves of its extreme keys.
KERNEL tally(int4 origin, __global const uint* restrict labels, int4 size, int4 corner, int4 region, int4 start,
             __global const uint* restrict sorted, int count, __global const void* restrict values,
             __global const uint* restrict firstPass, __global uint* records) {
    const int z = ITEM_Z;
    int y = VECTORS ? ITEM_Y : ITEM_Y * STRETCH;
    int x = VECTORS ? ITEM_X * STRETCH : ITEM_X;
    if (z >= region.z || y >= region.y || x >= region.x) {
        return;
    }
    const int length = min(STRETCH, VECTORS ? region.x - x : region.y - y);
    labels += row_offset(size, corner.z + z, corner.y + y) + corner.x + x;
    ulong sums[COUNTERS];
    uint maxima[MAXIMA];
    uint current = 0;
    int object = -1;
    for (int step = 0; step < length; ++step, x += VECTORS, y += !VECTORS, labels += VECTORS ? 1 : size.x) {
        const uint label = *labels;
        if (label == 0) {
            continue;
        }
        if (label != current) {
            if (object >= 0) {
                add_to_record(records + (long)object * (2 * COUNTERS + MAXIMA), sums, maxima);
            }
            current = label;
            object = place_of(sorted, count, label);
            UNROLL for (int field = 0; field < COUNTERS; ++field) {
                sums[field] = 0;
            }
            UNROLL for (int field = 0; field < MAXIMA; ++field) {
                maxima[field] = 0;
            }
#ifdef IN
            sums[LOWEST] = ~0UL;
#endif
        }
        if (object < 0) {
            continue;
        }
        const uint offset = (uint)(row_offset(region, z, y) + x);
        const ulong at[3] = {(ulong)(start.z + z), (ulong)(start.y + y), (ulong)(start.x + x)};
#if defined(PLACES)
        ++sums[0];
        maxima[0] = max(maxima[0], ~offset);
        UNROLL for (int axis = 0; axis < 3; ++axis) {
            sums[1 + axis] += at[axis];
            maxima[1 + axis] = max(maxima[1 + axis], ~(uint)at[axis]);
            maxima[4 + axis] = (uint)at[axis];
        }
#elif defined(SHAPES)
        UNROLL for (int axis = 0; axis < 3; ++axis) {
            sums[axis] += at[axis] * at[axis];
            sums[3 + axis] += at[axis] * at[(axis + 1) % 3];
        }
        // How often a line leaves the object, in each of the 13 directions to a later neighbour.
        UNROLL for (int way = 14; way < 27; ++way) {
            const int dz = way / 9 - 1;
            const int dy = way / 3 % 3 - 1;
            const int dx = way % 3 - 1;
            const bool isInArray = corner.z + z + dz < size.z && (uint)(corner.y + y + dy) < (uint)size.y &&
                                   (uint)(corner.x + x + dx) < (uint)size.x;
            sums[way - 8] += isInArray && labels[(dz * size.y + dy) * size.x + dx] == label ? 0 : 1;
        }
#else
        const in_t voxel = ((__global const in_t*)values)[offset];
        ++sums[FIELDS];
        add_voxel(sums, voxel, firstPass ? (int)firstPass[3 * object] : 0);
#if IN_FLOAT_BITS == 64
        const ulong key = in_to_key(voxel);
        if (firstPass && (uint)(key >> 32) == firstPass[3 * object + 1]) {
            maxima[2] = max(maxima[2], ~(uint)key);
        }
        if (firstPass && (uint)(key >> 32) == firstPass[3 * object + 2]) {
            maxima[3] = max(maxima[3], (uint)key);
        }
#endif
#endif
    }
    if (object >= 0) {
        add_to_record(records + (long)object * (2 * COUNTERS + MAXIMA), sums, maxima);
    }
}
