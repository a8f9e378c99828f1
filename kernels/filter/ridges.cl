// From the Hessian to the strength of a ridge. Jacobi rotations find the eigenvalues. The closed form loses half
// its digits where two are equal, as they are in every tube and sheet.

#include "floats.cl"

#define SWEEPS 4

// Makes `pq` zero. Entries are at most about 1.
INLINE void rotate_away(floats_t* pp, floats_t* qq, floats_t* pq, floats_t* rp, floats_t* rq) {
    // Dropping what no longer counts keeps clear of subnormal numbers, which are slow.
    const floats_t off = fabs(*pq) > 1e-9f ? *pq : (floats_t)0;
    const floats_t gap = *qq - *pp;
    const floats_t tangent = 2 * (gap < 0 ? -off : off) / (fabs(gap) + sqrt(gap * gap + 4 * off * off) + 1e-20f);
    const floats_t cosine = 1 / sqrt(1 + tangent * tangent);
    const floats_t before = *rp;
    *pp -= tangent * off;
    *qq += tangent * off;
    *pq = 0;
    *rp = cosine * (before - tangent * *rq);
    *rq = cosine * (*rq + tangent * before);
}

INLINE floats_t load_some(__global const float* from, int count) {
    if (count >= LANES) {
        return load_floats(from);
    }
    float lanes[LANES];
    for (int lane = 0; lane < LANES; ++lane) {
        lanes[lane] = lane < count ? from[lane] : 0;
    }
#if LANES > 1
    return vload16(0, lanes);
#else
    return lanes[0];
#endif
}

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
    floats_t ab = load_some(inAB + at, axes > 1 ? count : 0);
    floats_t bb = load_some(inBB + at, axes > 1 ? count : 0);
    floats_t ac = load_some(inAC + at, axes > 2 ? count : 0);
    floats_t bc = load_some(inBC + at, axes > 2 ? count : 0);
    floats_t cc = load_some(inCC + at, axes > 2 ? count : 0);

    const floats_t scale = fabs(aa) + fabs(ab) + fabs(bb) + fabs(ac) + fabs(bc) + fabs(cc);
    const floats_t shrink = 1 / (scale + 1e-36f);
    aa *= shrink;
    ab *= shrink;
    bb *= shrink;
    ac *= shrink;
    bc *= shrink;
    cc *= shrink;
    rotate_away(&aa, &bb, &ab, &ac, &bc);
    for (int sweep = 0; sweep < (axes > 2 ? SWEEPS : 0); ++sweep) {
        rotate_away(&aa, &cc, &ac, &ab, &bc);
        rotate_away(&bb, &cc, &bc, &ab, &ac);
        rotate_away(&aa, &bb, &ab, &ac, &bc);
    }
    const floats_t first = fmax(fmax(aa, bb), fmax(cc, 0.0f));
    const floats_t second = fmax(fmax(fmin(aa, bb), fmin(fmax(aa, bb), cc)), 0.0f);
    const floats_t strength = fabs(findsTubes ? sqrt(first * second) : first) * scale;
    int clipped = 0;
    write_floats(scale < INFINITY ? strength : (floats_t)NAN, out + at, count, &clipped);
    report_clipping(clipFlag, clipped);
}
