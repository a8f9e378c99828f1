// From the Hessian to the strength of a ridge.

#include "filter/eigenvalues.cl"

// The entries are those of the negated Hessian. With fewer than three `axes`, the later ones are not read.
KERNEL ridge_strength(int4 origin, __global const float* inAA, __global const float* inAB, __global const float* inBB,
                      __global const float* inAC, __global const float* inBC, __global const float* inCC, int axes,
                      int findsTubes, __global out_t* restrict out, int4 size, __global int* clipFlag) {
    const int x = ITEM_X * LANES;
    if (x >= size.x || ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const long at = row_offset(size, ITEM_Z, ITEM_Y) + x;
    const int count = size.x - x;
    floats_t aa = load_some(inAA + at, count);
    const floats_t ab = load_some(inAB + at, axes > 1 ? count : 0);
    floats_t bb = load_some(inBB + at, axes > 1 ? count : 0);
    const floats_t ac = load_some(inAC + at, axes > 2 ? count : 0);
    const floats_t bc = load_some(inBC + at, axes > 2 ? count : 0);
    floats_t cc = load_some(inCC + at, axes > 2 ? count : 0);

    const floats_t scale = diagonalise(&aa, &bb, &cc, ab, ac, bc, axes > 2);
    const floats_t first = fmax(fmax(aa, bb), fmax(cc, 0.0f));
    const floats_t second = fmax(fmax(fmin(aa, bb), fmin(fmax(aa, bb), cc)), 0.0f);
    const floats_t strength = fabs(findsTubes ? sqrt(first * second) : first) * scale;
    int clipped = 0;
    write_floats(scale < INFINITY ? strength : (floats_t)NAN, out + at, count, &clipped);
    report_clipping(clipFlag, clipped);
}
