// One axis of the search for the nearest label. A cost is a squared distance in fixed point. The least cost wins,
// and then the lowest label; that order holds from one axis to the next.

// `costs` is null for the first axis, and `outCosts` for the last. `along` is 1 for the axis, and else 0.
KERNEL nearest_label(int4 origin, __global const uint* restrict labels, __global const ulong* restrict costs,
                     int4 inSize, int4 corner, int4 along, int reach, ulong weight, ulong limit,
                     __global uint* restrict outLabels, __global ulong* restrict outCosts, int4 size) {
    if (ITEM_X >= size.x || ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const int4 at = corner + (int4)(ITEM_X, ITEM_Y, ITEM_Z, 0);
    const long centre = row_offset(inSize, at.z, at.y) + at.x;
    const long stride = row_offset(inSize, along.z, along.y) + along.x;
    const int before = at.x * along.x + at.y * along.y + at.z * along.z;
    const int after = inSize.x * along.x + inSize.y * along.y + inSize.z * along.z - 1 - before;

    uint nearest = labels[centre];
    ulong least = nearest == 0 ? limit : costs ? costs[centre] : 0;
    ulong added = weight;
    for (int step = 1; step <= reach && added <= least; added += (2 * step + 1) * weight, ++step) {
        UNROLL for (int side = 0; side < 2; ++side) {
            const long other = centre + (side ? step : -step) * stride;
            const uint label = step <= (side ? after : before) ? labels[other] : 0;
            if (label != 0) {
                const ulong cost = added + (costs ? costs[other] : 0);
                // Less 1, no label is the highest.
                if (cost < least || (cost == least && label - 1 < nearest - 1)) {
                    least = cost;
                    nearest = label;
                }
            }
        }
    }
    const long to = row_offset(size, ITEM_Z, ITEM_Y) + ITEM_X;
    outLabels[to] = nearest;
    if (outCosts) {
        outCosts[to] = least;
    }
}
