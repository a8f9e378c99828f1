// Peels one side off every object. Voxels of an object touch by corners, and those of its surroundings by faces.
// A cube has bit 9 z + 3 y + x set for each of the 26 neighbours that has the same label.

#if VECTORS
#include "vectors.cl"
// Few voxels are marked, so a CPU passes over 16 at a time.
#define next_16_unmarked(marks, x, width) \
    ((x) + 16 <= (width) && \
     (VECTOR_AT(__global, ulong, (marks) + (x)) | VECTOR_AT(__global, ulong, (marks) + (x) + 8)) == 0)
#else
#define next_16_unmarked(marks, x, width) false
#endif

#define CUBE_FIRST_X 0x1249249U
#define CUBE_FIRST_Y 0x01C0E07U
#define CUBE_FACES 0x0415410U
#define CUBE_FACES_AND_EDGES 0x2EBDEBAU

INLINE uint beside_x(uint bits) { return (bits & ~CUBE_FIRST_X) >> 1 | (bits & ~(CUBE_FIRST_X << 2)) << 1; }
INLINE uint beside_y(uint bits) { return (bits & ~CUBE_FIRST_Y) >> 3 | (bits & ~(CUBE_FIRST_Y << 6)) << 3; }
INLINE uint beside_z(uint bits) { return bits >> 9 | bits << 9; }

// Whether removing the middle changes no object, tunnel or cavity: around it lie one object and one background.
INLINE bool is_simple(uint cube) {
    const uint background = ~cube & CUBE_FACES_AND_EDGES;
    const uint faces = background & CUBE_FACES;
    uint inside = cube & (0 - cube);
    uint outside = faces & (0 - faces);
    for (uint before = 0; (inside | outside) != before;) {
        before = inside | outside;
        inside |= beside_x(inside);
        inside |= beside_y(inside);
        inside = (inside | beside_z(inside)) & cube;
        outside = (outside | beside_x(outside) | beside_y(outside) | beside_z(outside)) & background;
    }
    return cube != 0 && faces != 0 && inside == cube && (faces & ~outside) == 0;
}

INLINE bool is_end(uint cube) {
    return popcount(cube) <= 1;
}

INLINE bool is_in_array(int4 size, int z, int y, int x) {
    return ((uint)z < (uint)size.z) & ((uint)y < (uint)size.y) & ((uint)x < (uint)size.x);
}

OUTLINED uint cube_at(__global const uint* labels, int4 size, int z, int y, int x) {
    __global const uint* middle = labels + row_offset(size, z, y) + x;
    const uint own = *middle;
    uint cube = 0;
    UNROLL for (int bit = 0; bit < 27; ++bit) {
        const int dz = bit / 9 - 1;
        const int dy = bit / 3 % 3 - 1;
        const int dx = bit % 3 - 1;
        if (bit != 13 && is_in_array(size, z + dz, y + dy, x + dx)) {
            cube |= (uint)(middle[row_offset(size, dz, dy) + dx] == own) << bit;
        }
    }
    return cube;
}

// Marks what may go of the side that faces `towards`. An end stays, but not one that only this peeling makes.
KERNEL mark_side(int4 origin, __global const uint* restrict labels, int4 size, int4 towards,
                 __global uchar* restrict marks) {
    const int z = ITEM_Z;
    const int y = ITEM_Y;
    if (y >= size.y || z >= size.z) {
        return;
    }
    const long row = row_offset(size, z, y);
    const bool hasRowAhead = is_in_array(size, z + towards.z, y + towards.y, 0);
    const long ahead = hasRowAhead ? row_offset(size, z + towards.z, y + towards.y) : row;
    FOR_EACH_X(x, size.x) {
        const uint own = labels[row + x];
        const bool isInside = hasRowAhead & ((uint)(x + towards.x) < (uint)size.x);
        marks[row + x] = (own != 0) & (own != (isInside ? labels[ahead + x + towards.x] : 0));
    }
    FOR_EACH_X(x, size.x) {
        if (x % 16 == 0 && next_16_unmarked(marks + row, x, size.x)) {
            x += 15;
        } else if (marks[row + x]) {
            const uint cube = cube_at(labels, size, z, y, x);
            marks[row + x] = !is_end(cube) && is_simple(cube);
        }
    }
}

// Takes every second voxel along each axis, from `first`. No two of those touch, so their order does not matter.
// Only a removal from `low` to before `high` is reported.
KERNEL remove_marked(int4 origin, __global uint* labels, int4 size, __global const uchar* restrict marks, int4 first,
                     int4 low, int4 high, __global int* changed) {
    const int z = first.z + 2 * ITEM_Z;
    const int y = first.y + 2 * ITEM_Y;
    if (y >= size.y || z >= size.z) {
        return;
    }
    const long row = row_offset(size, z, y);
    const int columns = (size.x - first.x + 1) / 2;
    bool hasRemoved = false;
    FOR_EACH_X(column, columns) {
        const int x = first.x + 2 * column;
        if (column % 8 == 0 && next_16_unmarked(marks + row, x, size.x)) {
            column += 7;
        } else if (marks[row + x] && is_simple(cube_at(labels, size, z, y, x))) {
            labels[row + x] = 0;
            hasRemoved |= is_in_array(high - low, z - low.z, y - low.y, x - low.x);
        }
    }
    if (hasRemoved) {
        atomic_or(changed, 1);
    }
}
