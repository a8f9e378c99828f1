// A weight of zero must not let an infinite or NaN neighbour in.
INLINE float add_weighted(float total, float weight, float value) {
#if IN_FLOAT_BITS
    return weight == 0 ? total : fma(weight, value, total);
#else
    return fma(weight, value, total);
#endif
}
