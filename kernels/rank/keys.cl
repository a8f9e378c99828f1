// Rank filters read keys from an array that already holds the border. A NaN has key 0 there: it counts as
// minus infinity in its neighbours' windows, and stays NaN itself.

#include "types.cl"

#if LANES > 1
typedef PASTE(STORED_KEY, LANES) keys_t;
#define load_keys(pointer) PASTE(vload, LANES)(0, pointer)
#define store_keys(keys, pointer) PASTE(vstore, LANES)(keys, 0, pointer)
#else
typedef key_t keys_t;
#define load_keys(pointer) ((key_t) * (pointer))
#define store_keys(keys, pointer) (*(pointer) = (keys))
#endif

// Writes the first `count` lanes. `centre` points at the first lane's own key.
INLINE void write_ranked(keys_t ranked, __global const stored_key_t* centre, __global out_t* out, int count,
                         int* clipped) {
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
