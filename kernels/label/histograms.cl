// A histogram for each object. Most of its bins are empty, so they are kept as pairs.
#include "types.cl"
#include "label/pair_table.cl"

// As in core/ops/objects/histograms.h.
typedef struct {
    ulong lowest;
    ulong highest;
    int shift;
    float binsPerValue;
} Bins;

KERNEL count_in_bins(int4 origin, __global const uint* restrict labels, __global const in_t* restrict values, int4 size,
                     int4 corner, int4 region, __global const uint* restrict sorted, int count,
                     __global const Bins* restrict binsOf, __global uint* table, int slots) {
    if (ITEM_Y >= region.y || ITEM_Z >= region.z) {
        return;
    }
    const long row = row_offset(size, corner.z + ITEM_Z, corner.y + ITEM_Y) + corner.x;
    uint pending[3] = {0, 0, 0};
    uint last = 0;
    int object = -1;
    FOR_EACH_X(x, region.x) {
        const uint label = labels[row + x];
        if (label != last) {
            last = label;
            object = place_of(sorted, count, label);
        }
        if (object >= 0) {
            __global const Bins* bins = binsOf + object;
            const ulong key = in_to_key(values[row + x]);
            if (key >= bins->lowest && key <= bins->highest) {
                const float above = in_to_float(values[row + x]) - in_to_float(in_from_key(bins->lowest));
                const uint bin = bins->binsPerValue > 0 ? (uint)fmin(above * bins->binsPerValue, 255.0f)
                                                        : (uint)((key - bins->lowest) >> bins->shift);
                count_pair(table, slots, pending, object + 1, bin + 1);
            }
        }
    }
    count_pair(table, slots, pending, 0, 0);
}
