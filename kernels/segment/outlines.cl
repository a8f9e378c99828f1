// Keeps the labels that share a face with another value. At the array's edge a voxel is its own neighbour.

KERNEL outlines(int4 origin, __global const uint* restrict labels, int4 inSize, int4 corner, int reachZ,
                __global uint* restrict out, int4 size) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const int z = corner.z + ITEM_Z;
    const int y = corner.y + ITEM_Y;
    __global const uint* row = labels + row_offset(inSize, z, y);
    __global const uint* north = labels + row_offset(inSize, z, max(y - 1, 0));
    __global const uint* south = labels + row_offset(inSize, z, min(y + 1, inSize.y - 1));
    __global const uint* above = labels + row_offset(inSize, max(z - reachZ, 0), y);
    __global const uint* below = labels + row_offset(inSize, min(z + reachZ, inSize.z - 1), y);
    out += row_offset(size, ITEM_Z, ITEM_Y);
    FOR_EACH_X(column, size.x) {
        const int x = corner.x + column;
        const uint own = row[x];
        const uint differing = (own ^ row[max(x - 1, 0)]) | (own ^ row[min(x + 1, inSize.x - 1)]) | (own ^ north[x]) |
                               (own ^ south[x]) | (own ^ above[x]) | (own ^ below[x]);
        out[column] = differing != 0 ? own : 0;
    }
}
