// Which labels an array has, and what stands in their place.
#include "label/pair_table.cl"

// Each label is paired with itself. One that an earlier neighbour has too is left to that.
KERNEL list_labels(int4 origin, __global const uint* restrict labels, int4 size, int4 corner, int4 region,
                   __global uint* table, int slots) {
    if (ITEM_Y >= region.y || ITEM_Z >= region.z) {
        return;
    }
    const int y = corner.y + ITEM_Y;
    const int z = corner.z + ITEM_Z;
    labels += row_offset(size, z, y) + corner.x;
    FOR_EACH_X(x, region.x) {
        const uint label = labels[x];
        if (label != 0 && (x == 0 || labels[x - 1] != label) && (y == 0 || labels[x - size.x] != label) &&
            (z == 0 || labels[x - size.x * size.y] != label)) {
            value_of_pair(table, slots, label, label);
        }
    }
}

// Without `sorted`, `values` has an entry for every label.
KERNEL look_up(int4 origin, __global const uint* restrict labels, int4 size, __global const uint* restrict sorted,
               int count, __global const uint* restrict values, __global uint* restrict out) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const long row = row_offset(size, ITEM_Z, ITEM_Y);
    uint last = 0;
    uint value = 0;
    FOR_EACH_X(x, size.x) {
        const uint label = labels[row + x];
        if (label != last) {
            last = label;
            value = label == 0 ? 0 : values[sorted ? place_of(sorted, count, label) : (long)label];
        }
        out[row + x] = value;
    }
}

// How many voxels each label of `a` shares with each of `b`.
KERNEL count_overlaps(int4 origin, __global const uint* a, int4 sizeA, int4 cornerA, __global const uint* b, int4 sizeB,
                      int4 cornerB, int4 region, __global uint* table, int slots) {
    if (ITEM_Y >= region.y || ITEM_Z >= region.z) {
        return;
    }
    a += row_offset(sizeA, cornerA.z + ITEM_Z, cornerA.y + ITEM_Y) + cornerA.x;
    b += row_offset(sizeB, cornerB.z + ITEM_Z, cornerB.y + ITEM_Y) + cornerB.x;
    uint pending[3] = {0, 0, 0};
    FOR_EACH_X(x, region.x) {
        if (a[x] != 0 && b[x] != 0) {
            count_pair(table, slots, pending, a[x], b[x]);
        }
    }
    count_pair(table, slots, pending, 0, 0);
}

// Either of the two may be null, for 0.
KERNEL choose(int4 origin, __global const uint* condition, __global const uint* ifSet, __global const uint* otherwise,
              int4 size, __global uint* restrict out) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const long row = row_offset(size, ITEM_Z, ITEM_Y);
    FOR_EACH_X(x, size.x) {
        const uint first = ifSet ? ifSet[row + x] : 0;
        const uint second = otherwise ? otherwise[row + x] : 0;
        out[row + x] = condition[row + x] != 0 ? first : second;
    }
}
