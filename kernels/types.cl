// Voxel types. The host defines IN and OUT as NumPy's names; the macros at the end pick their functions.
// A key is an unsigned number that sorts as the voxel does, with NaNs beyond the infinities.

#include "float64.cl"

// Adding this rounds a float below 2^22 to even, and leaves the integer in its lowest bits.
#define ROUNDER 0x1.8p23f
#define round_small(value) (as_int((value) + ROUNDER) - as_int(ROUNDER))
#if VECTORS
// The same result without rint and without flags of several widths, which a CPU's vectors are slow at.
#define CONVERT_IF_NARROW(type, lowest, highest)                                                          \
    if (sizeof(type) <= 2) {                                                                              \
        const float above = value > -0x1p20f ? value : -0x1p20f;                                          \
        const int whole = round_small(above < 0x1p20f ? above : 0x1p20f);                                 \
        const int kept = whole < (int)(lowest) ? (int)(lowest) : whole > (int)(highest) ? (int)(highest) : whole; \
        *clipped |= kept ^ whole;                                                                         \
        return (type)((lowest) < 0 && value != value ? 0 : kept);                                         \
    }
#else
// A GPU rounds and converts at an eighth of the rate at which it adds. Ties go to the even `lowest`.
#define CONVERT_IF_NARROW(type, lowest, highest)                                                          \
    if (sizeof(type) <= 2) {                                                                              \
        *clipped |= !((value >= (float)(lowest) - 0.5f) & (value < (float)(highest) + 0.5f));             \
        const float kept = fmin(fmax(value, (float)(lowest)), (float)(highest));                          \
        return (type)((lowest) < 0 && value != value ? 0 : round_small(kept));                            \
    }
#endif

// from_integer uses clamp, because rusticl 22.3 miscompiles two nested choices between 64-bit numbers.
#define INTEGER_TYPE(name, type, key_type, lowest, highest, beyond)                                       \
    typedef type raw_##name;                                                                              \
    typedef key_type key_##name;                                                                          \
    INLINE float to_float_##name(type value) { return (float)value; }                                     \
    INLINE ulong to_double_##name(type value) {                                                           \
        return make_double(value < 0, value < 0 ? 0 - (ulong)value : (ulong)value, 0);                    \
    }                                                                                                     \
    INLINE key_type to_key_##name(type value) { return (key_type)value ^ (key_type)(lowest); }            \
    INLINE type from_key_##name(key_type key) { return (type)(key ^ (key_type)(lowest)); }                \
    INLINE bool is_nan_##name(type value) { return false; }                                               \
    INLINE bool is_finite_##name(type value) { return true; }                                             \
    INLINE type from_integer_##name(long value, int* clipped) {                                           \
        *clipped |= (value < (lowest)) | (value > (highest));                                             \
        return (type)clamp(value, (long)(lowest), (long)min((ulong)(highest), (ulong)LONG_MAX));          \
    }                                                                                                     \
    INLINE type from_float_##name(float value, int* clipped) {                                            \
        CONVERT_IF_NARROW(type, lowest, highest)                                                          \
        const float whole = rint(value);                                                                  \
        const bool fits = (whole >= (float)(lowest)) & (whole < (beyond));                                \
        *clipped |= !fits;                                                                                \
        return fits ? (type)whole : whole > 0 ? (type)(highest) : whole < 0 ? (type)(lowest) : (type)0;   \
    }                                                                                                     \
    INLINE type from_magnitude_##name(bool negative, ulong magnitude, int* clipped) {                     \
        const ulong most = negative ? 0 - (ulong)(lowest) : (ulong)(highest);                             \
        *clipped |= magnitude > most;                                                                     \
        return (type)(negative ? 0 - min(magnitude, most) : min(magnitude, most));                        \
    }                                                                                                     \
    INLINE type from_double_##name(ulong bits, int* clipped) {                                            \
        return from_magnitude_##name(bits >> 63, double_to_magnitude(bits, clipped), clipped);            \
    }

INTEGER_TYPE(uint8, uchar, uchar, 0, UCHAR_MAX, 0x1p8f)
INTEGER_TYPE(int8, char, uchar, CHAR_MIN, CHAR_MAX, 0x1p7f)
INTEGER_TYPE(uint16, ushort, ushort, 0, USHRT_MAX, 0x1p16f)
INTEGER_TYPE(int16, short, ushort, SHRT_MIN, SHRT_MAX, 0x1p15f)
INTEGER_TYPE(uint32, uint, uint, 0, 0xFFFFFFFFL, 0x1p32f)
INTEGER_TYPE(int32, int, uint, INT_MIN, INT_MAX, 0x1p31f)
INTEGER_TYPE(int64, long, ulong, LONG_MIN, LONG_MAX, 0x1p63f)
INTEGER_TYPE(uint64, ulong, ulong, 0, ULONG_MAX, 0x1p64f)

typedef float raw_float32;
typedef uint key_float32;
INLINE float to_float_float32(float value) { return value; }
INLINE ulong to_double_float32(float value) { return float_to_double(value); }
INLINE uint to_key_float32(float value) { return as_uint(value) ^ ((uint)(as_int(value) >> 31) | 0x80000000U); }
INLINE float from_key_float32(uint key) { return as_float(key ^ ((uint)(as_int(~key) >> 31) | 0x80000000U)); }
INLINE bool is_nan_float32(float value) { return (as_uint(value) & 0x7FFFFFFFU) > 0x7F800000U; }
INLINE bool is_finite_float32(float value) { return (as_uint(value) & 0x7FFFFFFFU) < 0x7F800000U; }
INLINE float from_integer_float32(long value, int* clipped) { return (float)value; }
INLINE float from_magnitude_float32(bool negative, ulong size, int* clipped) {
    return negative ? -(float)size : (float)size;
}
INLINE float from_float_float32(float value, int* clipped) { return value; }
INLINE float from_double_float32(ulong bits, int* clipped) {
    const float value = double_to_float(bits);
    *clipped |= !is_finite_float32(value) && (bits & ~DOUBLE_SIGN) < DOUBLE_INFINITY;
    return value;
}

typedef ulong raw_float64;
typedef ulong key_float64;
INLINE float to_float_float64(ulong bits) { return double_to_float(bits); }
INLINE ulong to_double_float64(ulong bits) { return bits; }
INLINE ulong to_key_float64(ulong bits) { return bits ^ ((ulong)((long)bits >> 63) | DOUBLE_SIGN); }
INLINE ulong from_key_float64(ulong key) { return key ^ ((ulong)((long)~key >> 63) | DOUBLE_SIGN); }
INLINE bool is_nan_float64(ulong bits) { return (bits & ~DOUBLE_SIGN) > DOUBLE_INFINITY; }
INLINE bool is_finite_float64(ulong bits) { return (bits & ~DOUBLE_SIGN) < DOUBLE_INFINITY; }
INLINE ulong from_integer_float64(long value, int* clipped) { return to_double_int64(value); }
INLINE ulong from_magnitude_float64(bool negative, ulong size, int* clipped) { return make_double(negative, size, 0); }
INLINE ulong from_float_float64(float value, int* clipped) { return float_to_double(value); }
INLINE ulong from_double_float64(ulong bits, int* clipped) { return bits; }

// Real and imaginary part. Nothing here turns one into a real number.
typedef float2 raw_complex64;
typedef ulong key_complex64;
INLINE float2 from_integer_complex64(long value, int* clipped) { return (float2)((float)value, 0.0f); }
INLINE float2 from_magnitude_complex64(bool negative, ulong size, int* clipped) {
    return (float2)(from_magnitude_float32(negative, size, clipped), 0.0f);
}
INLINE float2 from_float_complex64(float value, int* clipped) { return (float2)(value, 0.0f); }
INLINE float2 from_double_complex64(ulong bits, int* clipped) { return (float2)(from_double_float32(bits, clipped), 0.0f); }

// In #if, an undefined name counts as 0: an integer type.
#define FLOAT_BITS_float32 32
#define FLOAT_BITS_float64 64
#define COMPLEX_complex64 1
#define LONG_KEYS_int64 1
#define LONG_KEYS_uint64 1
#define BEYOND_LONG_uint64 1
#define IN_COMPLEX PASTE(COMPLEX_, IN)
#define IN_FLOAT_BITS PASTE(FLOAT_BITS_, IN)
#define OUT_FLOAT_BITS PASTE(FLOAT_BITS_, OUT)

typedef PASTE(raw_, IN) in_t;
typedef PASTE(key_, IN) stored_key_t;
// Narrow keys fill a CPU's vectors, but cost a GPU extra instructions.
#if VECTORS || IN_FLOAT_BITS == 64 || PASTE(LONG_KEYS_, IN)
typedef stored_key_t key_t;
#else
typedef uint key_t;
#endif
#define in_to_float PASTE(to_float_, IN)
#if IN_COMPLEX
#define in_to_complex(value) (value)
#else
#define in_to_complex(value) ((float2)(in_to_float(value), 0.0f))
#endif
#define in_to_double PASTE(to_double_, IN)
#define in_to_key PASTE(to_key_, IN)
#define in_from_key PASTE(from_key_, IN)
#define in_is_nan PASTE(is_nan_, IN)
#define in_is_finite PASTE(is_finite_, IN)

#ifdef OUT
typedef PASTE(raw_, OUT) out_t;
#define out_from_integer PASTE(from_integer_, OUT)
#define out_from_float PASTE(from_float_, OUT)
#if IN_COMPLEX
#define out_from_in(value, clipped) (value)
#elif PASTE(BEYOND_LONG_, IN)
#define out_from_in(value, clipped) PASTE(from_magnitude_, OUT)(false, value, clipped)
#elif IN_FLOAT_BITS == 64
#define out_from_in PASTE(from_double_, OUT)
#elif IN_FLOAT_BITS == 32
#define out_from_in out_from_float
#else
#define out_from_in out_from_integer
#endif
#endif
