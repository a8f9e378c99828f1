// Each voxel joins the basin of its highest neighbour. Of equal heights the one with the lower depth counts as
// higher, and then the earlier in raster order, so no order of work can change the result. An id of 0 is outside.
#include "types.cl"
#include "label/pair_table.cl"

#define OPEN 1  // as in core/ops/objects/basins.h

#ifdef CONNECTIVITY
#define TOUCHES(way) ((way / 9 != 1) + (way / 3 % 3 != 1) + (way % 3 != 1) <= CONNECTIVITY)

// At the edge it is the voxel itself, or another of its neighbours.
INLINE int neighbour(int voxel, int4 at, int4 size, int way) {
    const int dz = way / 9 == 0 ? -(at.z > 0) : way / 9 == 2 ? at.z + 1 < size.z : 0;
    const int dy = way / 3 % 3 == 0 ? -(at.y > 0) : way / 3 % 3 == 2 ? at.y + 1 < size.y : 0;
    const int dx = way % 3 == 0 ? -(at.x > 0) : way % 3 == 2 ? at.x + 1 < size.x : 0;
    return voxel + (dz * size.y + dy) * size.x + dx;
}

// Only the open voxels from `corner` to `end` point anywhere. Those with nothing higher are listed as peaks.
KERNEL point_uphill(int4 origin, __global const float* restrict heights, __global const uint* restrict depths,
                    __global const uint* restrict ids, int4 size, int4 corner, int4 end, __global int* restrict parents,
                    __global int* count, __global int* restrict peaks) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const bool isOwnRow = ITEM_Z >= corner.z && ITEM_Z < end.z && ITEM_Y >= corner.y && ITEM_Y < end.y;
    FOR_EACH_X(x, size.x) {
        const int voxel = (ITEM_Z * size.y + ITEM_Y) * size.x + x;
        int best = voxel;
        if (ids[voxel] == OPEN && isOwnRow && x >= corner.x && x < end.x) {
            const int4 at = (int4)(x, ITEM_Y, ITEM_Z, 0);
            float highest = heights[voxel];
            UNROLL for (int way = 0; way < 27; ++way) {
                if (way != 13 && TOUCHES(way)) {
                    const int other = neighbour(voxel, at, size, way);
                    const float height = heights[other];
#ifdef HAS_DEPTHS
                    const bool winsTie = depths[other] < depths[best] || (depths[other] == depths[best] && other < best);
#else
                    const bool winsTie = other < best;
#endif
                    best = (height > highest) | ((height == highest) & winsTie) ? other : best;
                    highest = height > highest ? height : highest;
                }
            }
            if (best == voxel) {
                peaks[atomic_inc(count)] = voxel;
            }
        }
        parents[voxel] = best;
    }
}

// The highest pass between each two basins that touch.
KERNEL find_saddles(int4 origin, __global const float* restrict heights, __global const uint* restrict ids, int4 size,
                    int4 corner, int4 region, __global uint* table, int slots) {
    if (ITEM_Y >= region.y || ITEM_Z >= region.z) {
        return;
    }
    uint low = 0;
    uint high = 0;
    uint highest = 0;
    FOR_EACH_X(x, region.x) {
        const int4 at = corner + (int4)(x, ITEM_Y, ITEM_Z, 0);
        const int voxel = (at.z * size.y + at.y) * size.x + at.x;
        const uint own = ids[voxel];
        uint foreign = 0;
        if (own != 0) {
            UNROLL for (int way = 14; way < 27; ++way) {
                if (TOUCHES(way)) {
                    const uint id = ids[neighbour(voxel, at, size, way)];
                    foreign |= (uint)((id != own) & (id != 0)) << way;
                }
            }
        }
        for (; foreign != 0; foreign &= foreign - 1) {
            const int other = neighbour(voxel, at, size, 31 - (int)clz(foreign & -foreign));
            if (min(own, ids[other]) != low || max(own, ids[other]) != high) {
                if (low != 0) {
                    atomic_max(value_of_pair(table, slots, low, high), highest);
                }
                low = min(own, ids[other]);
                high = max(own, ids[other]);
                highest = 0;
            }
            highest = max(highest, min(to_key_float32(heights[voxel]), to_key_float32(heights[other])));
        }
    }
    if (low != 0) {
        atomic_max(value_of_pair(table, slots, low, high), highest);
    }
}
#endif

KERNEL number_peaks(int4 origin, __global const long* restrict peaks, int count, long first, __global uint* ids) {
    if (ITEM_X < count) {
        ids[peaks[ITEM_X]] = (uint)(first + ITEM_X);
    }
}

#ifdef ROW_RUN
enum { TOO_FAR, STILL_OPEN, CHANGED };

// Gives each voxel the id at the end of its path. A bounded climb keeps a launch short; `shortcuts`, which may be
// null, gets as far as each has come. Only the ends of paths are read, and they are never written.
KERNEL follow_paths(int4 origin, __global const int* restrict parents, int4 size, __global uint* ids,
                    __global int* restrict shortcuts, __global int* events) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    int seen = 0;
    FOR_EACH_X(x, size.x) {
        const int voxel = (ITEM_Z * size.y + ITEM_Y) * size.x + x;
        int last = voxel;
        int next = parents[voxel];
        if (next != voxel) {
            for (int step = 0; step < (VECTORS ? 48 : 128) && next != last; ++step) {
                last = next;
                next = parents[last];
            }
            if (next == last) {
                ids[voxel] = ids[last];
            }
            seen |= 1 << (next != last ? TOO_FAR : ids[last] == OPEN ? STILL_OPEN : CHANGED);
        }
        if (shortcuts) {
            shortcuts[voxel] = next;
        }
    }
    for (int event = TOO_FAR; event <= CHANGED; ++event) {
        if (seen >> event & 1) {
            events[event] = 1;
        }
    }
}
#endif
