// Doubles as their 64 bits, because many GPUs have no double arithmetic.

#define DOUBLE_SIGN 0x8000000000000000UL
#define DOUBLE_INFINITY 0x7FF0000000000000UL
#define DOUBLE_FRACTION 0x000FFFFFFFFFFFFFUL

// value / 2^shift, rounded half to even.
INLINE ulong shift_rounding(ulong value, int shift) {
    if (shift <= 0 || shift >= 64) {
        return shift <= 0 ? value << -shift : 0;
    }
    const ulong whole = value >> shift;
    const ulong rest = value - (whole << shift);
    const ulong midpoint = 1UL << (shift - 1);
    return whole + (rest > midpoint || (rest == midpoint && (whole & 1)));
}

// The double nearest to magnitude * 2^exponent, which must be zero or a normal number.
INLINE ulong make_double(bool negative, ulong magnitude, int exponent) {
    const int excess = 11 - (int)clz(magnitude);
    const ulong bits = ((ulong)(exponent + excess + 1074) << 52) + shift_rounding(magnitude, excess);
    return (negative ? DOUBLE_SIGN : 0) | (magnitude == 0 ? 0 : bits);
}

INLINE ulong float_to_double(float value) {
    const uint bits = as_uint(value);
    const int exponent = (bits >> 23) & 0xFF;
    const ulong fraction = bits & 0x7FFFFF;
    if (exponent == 0xFF) {
        return ((ulong)(bits >> 31) << 63) | DOUBLE_INFINITY | (fraction << 29);
    }
    return make_double(bits >> 31, exponent == 0 ? fraction : fraction | 0x800000, max(exponent, 1) - 150);
}

INLINE float double_to_float(ulong bits) {
    const uint sign = (uint)(bits >> 63) << 31;
    const int exponent = (int)((bits >> 52) & 0x7FF) - 896;
    if (exponent >= 0xFF) {
        return as_float(sign | ((bits & ~DOUBLE_SIGN) > DOUBLE_INFINITY ? 0x7FC00000U : 0x7F800000U));
    }
    const int normal = max(exponent, 1);
    const ulong rounded = shift_rounding((bits & DOUBLE_FRACTION) | (1UL << 52), 29 + normal - exponent);
    return as_float(sign | (((uint)(normal - 1) << 23) + (uint)rounded));
}

// value * 2^scale, rounded half to even and saturated at 2^62. Not for NaN.
INLINE long double_to_long(ulong bits, int scale) {
    const int exponent = (int)((bits >> 52) & 0x7FF);
    const ulong fraction = (bits & DOUBLE_FRACTION) | (exponent == 0 ? 0 : 1UL << 52);
    const int shift = 1075 - max(exponent, 1) - scale;
    const bool huge = -shift >= (int)clz(fraction) - 1;
    const long magnitude = fraction == 0 ? 0 : huge ? 1L << 62 : (long)shift_rounding(fraction, shift);
    return (bits & DOUBLE_SIGN) ? -magnitude : magnitude;
}

// The magnitude, rounded half to even. One that needs more than 64 bits saturates, and a NaN gives 0.
INLINE ulong double_to_magnitude(ulong bits, int* clipped) {
    const int exponent = (int)((bits >> 52) & 0x7FF);
    if (exponent >= 1023 + 64) {
        *clipped = 1;
        return (bits & ~DOUBLE_SIGN) > DOUBLE_INFINITY ? 0 : ULONG_MAX;
    }
    return shift_rounding((bits & DOUBLE_FRACTION) | (1UL << 52), 1075 - exponent);
}
