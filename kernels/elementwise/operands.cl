// Reads the variables of formulas. The host defines TYPE_A to TYPE_D for the arrays in use, and EVALUATE.
// `layouts` has the strides along z, y and x and the offset of each array. `numbers` starts with p, q, r and s.

#include "types.cl"

#define OPERANDS                                                                                          \
    __global const void *a, __global const void *b, __global const void *c, __global const void *d,      \
        __global const long *restrict layouts, __global const float *restrict numbers, int4 corner, int4 size
#define VOXEL(array, type, n)                                              \
    PASTE(to_float_, type)(((__global const PASTE(raw_, type)*)array)[     \
        z * layouts[4 * n] + y * layouts[4 * n + 1] + x * layouts[4 * n + 2] + layouts[4 * n + 3]])

INLINE void evaluate(float* results, __global const void* a, __global const void* b, __global const void* c,
                     __global const void* d, __global const long* layouts, __global const float* numbers, int4 corner,
                     int z, int y, int x) {
    float variables[] = {0, 0, 0, 0, corner.z + z, corner.y + y, corner.x + x,
                         numbers[0], numbers[1], numbers[2], numbers[3]};
#ifdef TYPE_A
    variables[0] = VOXEL(a, TYPE_A, 0);
#endif
#ifdef TYPE_B
    variables[1] = VOXEL(b, TYPE_B, 1);
#endif
#ifdef TYPE_C
    variables[2] = VOXEL(c, TYPE_C, 2);
#endif
#ifdef TYPE_D
    variables[3] = VOXEL(d, TYPE_D, 3);
#endif
    EVALUATE
}
