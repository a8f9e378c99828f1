// Adds a part of one tile to a running mean, which is exactly the tile where no other lies. A NaN stays only
// where no tile has a value.

// Rises from the tile's edges to its middle.
INLINE float ramp_at(int index, int length) {
    return (float)clamp(min(index + 1, length - index), 1, length);
}

KERNEL blend_tile(int4 origin, __global const float* restrict part, int4 size, int4 inTile, int4 tileSize,
                  __global float* restrict mean, __global float* restrict weights, int4 meanSize, int4 inMean) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const long from = row_offset(size, ITEM_Z, ITEM_Y);
    const long to = row_offset(meanSize, inMean.z + ITEM_Z, inMean.y + ITEM_Y) + inMean.x;
    const float ofRow = ramp_at(inTile.z + ITEM_Z, tileSize.z) * ramp_at(inTile.y + ITEM_Y, tileSize.y);
    FOR_EACH_X(x, size.x) {
        const float value = part[from + x];
        const float earlier = mean[to + x];
        const float before = weights[to + x];
        const float weight = isnan(value) ? 0 : ofRow * ramp_at(inTile.x + x, tileSize.x);
        const float blended = earlier + (value - earlier) * (weight / fmax(before + weight, 1.0f));
        mean[to + x] = before == 0 ? value : weight == 0 ? earlier : blended;
        weights[to + x] = before + weight;
    }
}
