// The eigenvalues of a symmetric 3 x 3 matrix, by Jacobi rotations. The closed form loses half its digits where two
// are equal, as they are in every tube and sheet.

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

// Leaves them on the diagonal, in any order and divided by what it returns. A matrix of two axes ends in zeros.
INLINE floats_t diagonalise(floats_t* aa, floats_t* bb, floats_t* cc, floats_t ab, floats_t ac, floats_t bc,
                            bool hasThreeAxes) {
    const floats_t scale = fabs(*aa) + fabs(ab) + fabs(*bb) + fabs(ac) + fabs(bc) + fabs(*cc);
    const floats_t shrink = 1 / (scale + 1e-36f);
    *aa *= shrink;
    ab *= shrink;
    *bb *= shrink;
    ac *= shrink;
    bc *= shrink;
    *cc *= shrink;
    rotate_away(aa, bb, &ab, &ac, &bc);
    for (int sweep = 0; sweep < (hasThreeAxes ? SWEEPS : 0); ++sweep) {
        rotate_away(aa, cc, &ac, &ab, &bc);
        rotate_away(bb, cc, &bc, &ab, &ac);
        rotate_away(aa, bb, &ab, &ac, &bc);
    }
    return scale;
}
