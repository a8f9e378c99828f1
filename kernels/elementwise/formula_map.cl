#include "elementwise/operands.cl"

KERNEL map_formula(int4 origin, OPERANDS, __global out_t* restrict out, __global int* clipFlag) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    out += row_offset(size, ITEM_Z, ITEM_Y);
    int clipped = 0;
    FOR_EACH_X(x, size.x) {
        float result;
        evaluate(&result, a, b, c, d, layouts, numbers, corner, ITEM_Z, ITEM_Y, x);
        out[x] = out_from_float(result, &clipped);
    }
    report_clipping(clipFlag, clipped);
}
