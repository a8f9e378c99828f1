// The functions that a Formula may call. They follow NumPy: a NaN spreads, and truth is 1 or 0.

// OpenCL allows these two an error of 3 ulp, with which floor(6 / 3) could be 1. One Newton step mends that.
INLINE float f_divide(float a, float b) {
    const float rough = a / b;
    const float refined = rough + fma(-rough, b, a) / b;
    return isfinite(refined) ? refined : rough;
}

INLINE float f_sqrt(float a) {
    const float rough = sqrt(a);
    const float refined = rough + fma(-rough, rough, a) / (2 * rough);
    return isfinite(refined) ? refined : rough;
}

INLINE float f_power(float a, float b) { return b == 2 ? a * a : b == 3 ? a * a * a : pow(a, b); }

INLINE float f_modulo(float a, float b) {
    const float rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

INLINE float f_add(float a, float b) { return a + b; }
INLINE float f_subtract(float a, float b) { return a - b; }
INLINE float f_multiply(float a, float b) { return a * b; }
INLINE float f_negate(float a) { return -a; }
INLINE float f_less(float a, float b) { return a < b; }
INLINE float f_greater(float a, float b) { return a > b; }
INLINE float f_at_most(float a, float b) { return a <= b; }
INLINE float f_at_least(float a, float b) { return a >= b; }
INLINE float f_equal(float a, float b) { return a == b; }
INLINE float f_unequal(float a, float b) { return a != b; }
INLINE float f_and(float a, float b) { return (a != 0) & (b != 0); }
INLINE float f_or(float a, float b) { return (a != 0) | (b != 0); }
INLINE float f_not(float a) { return a == 0; }
INLINE float f_isnan(float a) { return a != a; }
INLINE float f_min(float a, float b) { return (a < b) | (a != a) ? a : b; }
INLINE float f_max(float a, float b) { return (a > b) | (a != a) ? a : b; }
INLINE float f_clip(float a, float low, float high) { return f_min(f_max(a, low), high); }
INLINE float f_where(float condition, float a, float b) { return condition != 0 ? a : b; }
#define f_abs fabs
#define f_round rint
#define f_floor floor
#define f_ceil ceil
#define f_exp exp
#define f_log log
#define f_log2 log2
#define f_log10 log10
#define f_sin sin
#define f_cos cos
#define f_tan tan
#define f_asin asin
#define f_acos acos
#define f_atan atan
#define f_atan2 atan2
#define f_hypot hypot
