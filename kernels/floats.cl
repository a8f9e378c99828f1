// LANES neighbours in x as one value: a vector on a CPU, a plain float on a GPU.

#include "types.cl"

#if VECTORS
#include "vectors.cl"
#define LANES 16
typedef float16 floats_t;
#define load_floats(pointer) VECTOR_AT(__global, float16, pointer)
#define store_floats(floats, pointer) (VECTOR_AT(__private, float16, pointer) = (floats))
#else
#define LANES 1
typedef float floats_t;
#define load_floats(pointer) (*(pointer))
#define store_floats(floats, pointer) (*(pointer) = (floats))
#endif

// Writes the first `count` lanes.
INLINE void write_floats(floats_t floats, __global out_t* out, int count, int* clipped) {
    float lanes[LANES];
    store_floats(floats, lanes);
    for (int lane = 0; lane < min(count, LANES); ++lane) {
        out[lane] = out_from_float(lanes[lane], clipped);
    }
}

// Reads the first `count` lanes. The others are 0.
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
