// Rank filters read keys from an array that already holds the border. A NaN has key 0 there: it counts as
// minus infinity in its neighbours' windows, and stays NaN itself.

#include "types.cl"

#if LANES > 1
#include "vectors.cl"
typedef PASTE(STORED_KEY, LANES) keys_t;
#define load_keys(pointer) VECTOR_AT(__global, keys_t, pointer)
#define store_keys(keys, pointer) (VECTOR_AT(__private, keys_t, pointer) = (keys))
#else
typedef key_t keys_t;
#define load_keys(pointer) ((key_t) * (pointer))
#define store_keys(keys, pointer) (*(pointer) = (keys))
#endif

#define CODE_uint8 1
#define CODE_int8 2
#define CODE_uint16 3
#define CODE_int16 4
#define CODE_uint32 5
#define CODE_int32 6
#define KEEPS_INTEGER_TYPE (PASTE(CODE_, IN) > 0 && PASTE(CODE_, IN) == PASTE(CODE_, OUT))

// Writes the first `count` lanes. `centre` points at the first lane's own key.
INLINE void write_ranked(keys_t ranked, __global const stored_key_t* centre, __global out_t* out, int count,
                         int* clipped) {
#if LANES > 1 && KEEPS_INTEGER_TYPE
    if (count >= LANES) {
        VECTOR_AT(__global, keys_t, out) = ranked ^ (keys_t)in_to_key(0);
        return;
    }
#endif
    key_t keys[LANES];
    store_keys(ranked, keys);
    for (int lane = 0; lane < min(count, LANES); ++lane) {
        key_t key = keys[lane];
#if IN_FLOAT_BITS
        key = centre[lane] == 0 ? ~(key_t)0 : max(key, in_to_key(PASTE(from_float_, IN)(-INFINITY, clipped)));
#endif
        out[lane] = out_from_in(in_from_key(key), clipped);
    }
}
